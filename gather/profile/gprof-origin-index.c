/* Finds the markers that tell where a source or task came from. */

#include "gprof-origin-index-private.h"

static gint64
get_flow (GprofProfile *profile, const GprofMarker *marker, const char *key)
{
  const GprofValue *value = gprof_profile_lookup_value (profile, marker, key, GPROF_FIELD_FLOW);

  return value != NULL ? value->integer : 0;
}

gint64
gprof_marker_get_origin (GprofProfile *profile, const GprofMarker *marker)
{
  return get_flow (profile, marker, GPROF_KEY_ORIGIN);
}

GprofOriginEntry *
gprof_origin_index_get (GprofOriginIndex *self, guint32 thread, gint64 flow)
{
  const guint64 key[] = { gprof_profile_get_thread (self->profile, thread)->process, flow };
  guint32 number = gprof_index_add_row (&self->flows, key, &self->entries, &(GprofOriginEntry){ 0 });

  return &gprof_array_index (&self->entries, GprofOriginEntry, number);
}

static void
add_marker (GprofOriginIndex *self, guint32 thread, const GprofMarker *marker, gint64 flow)
{
  GprofOriginEntry *entry = gprof_origin_index_get (self, thread, flow);

  if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_ORIGIN))
    {
      entry->marker = marker;
      entry->thread = thread;
      entry->cause = get_flow (self->profile, marker, GPROF_KEY_CAUSE);
    }
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_TASK_QUEUED))
    entry->queued = marker->end - marker->start;
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_TASK_RUNNING))
    entry->running = marker->end - marker->start;
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_TASK_WAITING))
    entry->waiting = marker->end - marker->start;
}

void
gprof_origin_index_init (GprofOriginIndex *self, GprofProfile *profile, gboolean *failed)
{
  *self = (GprofOriginIndex){ profile, GPROF_INDEX_INIT_FALLIBLE (2, failed),
                              GPROF_ARRAY_INIT (GprofOriginEntry, failed) };
  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    for (guint32 i = 0; i < gprof_profile_get_thread (profile, t)->n_markers; i++)
      {
        const GprofMarker *marker = gprof_profile_get_marker (profile, t, i);
        gint64 flow = gprof_marker_get_origin (profile, marker);

        if (flow != 0)
          add_marker (self, t, marker, flow);
      }
}

void
gprof_origin_index_clear (GprofOriginIndex *self)
{
  gprof_index_clear (&self->flows);
  gprof_array_clear (&self->entries);
}
