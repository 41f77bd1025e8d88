/* Turns the ring's records of origins into markers. The ring has a span for each time that an origin was
 * referred to. The profile has one instant, at the time and on the thread of the creation. */

#include "gprof-decoder-private.h"

/* The fields of GPROF_SCHEMA_ORIGIN that matter here. */
enum
{
  TID = 2,
  FLOW,
};

static guint32
find_creator (GprofDecoder *self, gint64 tid, gint64 time)
{
  GprofDecodedThread *thread, *best = NULL;
  GHashTableIter iter;

  if (tid == self->ring->header.pid)
    return self->process->main_thread;
  g_hash_table_iter_init (&iter, self->threads);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &thread))
    if (thread->info.tid == tid && thread->index != GPROF_NONE && thread->info.start <= time + GPROF_MS &&
        (thread->info.end == 0 || thread->info.end >= time - GPROF_MS))
      best = thread;
  /* The ring may have forgotten a thread that has ended. The marker still has its id. */
  return best != NULL ? best->index : self->process->main_thread;
}

void
gprof_decode_origin (GprofDecoder *self, GprofMarker marker)
{
  guint64 flow = marker.values[FLOW].integer;
  guint32 number = gprof_index_add_row (&self->origin_flows, &flow, &self->has_origin, &(guint8){ FALSE });

  if (*gprof_builder_get_failed (self->builder) || gprof_array_index (&self->has_origin, guint8, number))
    return;
  gprof_array_index (&self->has_origin, guint8, number) = TRUE;

  guint32 thread = find_creator (self, marker.values[TID].integer, marker.start);
  marker.phase = GPROF_MARKER_INSTANT;
  marker.end = marker.start -= self->origin;
  gprof_builder_add_marker (self->builder, thread, &marker);
}
