/* Gives a plugin of an earlier release a profile that holds only the values which it knows. */

#include "gprof-releases-private.h"

#include "gprof-copy-private.h"

typedef struct
{
  const GprofAddition *additions;
  guint release;
  gboolean has_changed;
} Downgrade;

static guint
convert (Downgrade *self, GprofEnum type, guint value)
{
  guint known = gprof_enum_for_release (self->additions, type, value, self->release);

  self->has_changed |= known != value;
  return known;
}

static void
edit_library (GprofLibrary *library, guint32 index, gpointer self)
{
  library->symbols = convert (self, GPROF_ENUM_SYMBOL_LEVEL, library->symbols);
}

static void
edit_function (GprofFunction *function, gpointer self)
{
  function->kind = convert (self, GPROF_ENUM_FUNCTION_KIND, function->kind);
  function->wait = convert (self, GPROF_ENUM_WAIT_KIND, function->wait);
}

static gboolean
edit_process (GprofProcess *process, guint32 index, gpointer self)
{
  process->ending = convert (self, GPROF_ENUM_ENDING, process->ending);
  return TRUE;
}

static gboolean
edit_marker (GprofMarker *marker, guint32 thread, gpointer self)
{
  marker->phase = convert (self, GPROF_ENUM_MARKER_PHASE, marker->phase);
  return TRUE;
}

static gboolean
edit_series (GprofSeries *series, gpointer self)
{
  series->unit = convert (self, GPROF_ENUM_UNIT, series->unit);
  return TRUE;
}

static gboolean
edit_note (GprofNote *note, gpointer self)
{
  note->kind = convert (self, GPROF_ENUM_NOTE_KIND, note->kind);
  return TRUE;
}

static void
edit_field (GprofField *field, gpointer self)
{
  field->type = convert (self, GPROF_ENUM_FIELD_TYPE, field->type);
}

static void
copy_sample (GprofCopier *copier, const GprofSample *sample, guint32 thread, gpointer self)
{
  GprofSample row = *sample;

  row.state = convert (self, GPROF_ENUM_SAMPLE_STATE, row.state);
  gprof_copier_add_sample (copier, &row);
}

/* Checking every value costs little, and a copy doubles what a capture takes from its host. */
static gboolean
needs_copy (Downgrade *self, GprofProfile *profile)
{
  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    convert (self, GPROF_ENUM_SYMBOL_LEVEL, gprof_profile_get_library (profile, i)->symbols);
  for (guint32 i = 0; i < gprof_profile_get_n_functions (profile); i++)
    edit_function ((GprofFunction[]){ *gprof_profile_get_function (profile, i) }, self);
  for (guint32 i = 0; i < gprof_profile_get_n_processes (profile); i++)
    convert (self, GPROF_ENUM_ENDING, gprof_profile_get_process (profile, i)->ending);
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    convert (self, GPROF_ENUM_UNIT, gprof_profile_get_series (profile, i)->unit);
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    convert (self, GPROF_ENUM_NOTE_KIND, gprof_profile_get_note (profile, i)->kind);
  for (guint32 s = 0; s < gprof_profile_get_n_schemas (profile); s++)
    for (guint32 i = 0; i < gprof_profile_get_schema (profile, s)->n_fields; i++)
      convert (self, GPROF_ENUM_FIELD_TYPE, gprof_profile_get_schema (profile, s)->fields[i].type);
  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, t);

      for (guint32 i = 0; i < thread->samples->length; i++)
        convert (self, GPROF_ENUM_SAMPLE_STATE, thread->samples->states[i]);
      for (guint32 i = 0; i < thread->n_markers; i++)
        convert (self, GPROF_ENUM_MARKER_PHASE, gprof_profile_get_marker (profile, t, i)->phase);
    }
  return self->has_changed;
}

GprofProfile *
gprof_profile_for_release (GprofProfile *profile, const GprofAddition *additions, guint release)
{
  static const GprofCopyEdits edits = {
    .library = edit_library,
    .function = edit_function,
    .process = edit_process,
    .marker = edit_marker,
    .series = edit_series,
    .note = edit_note,
    .sample = copy_sample,
    .field = edit_field,
  };
  Downgrade self = { additions, release };

  if (!needs_copy (&self, profile))
    return g_object_ref (profile);

  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GprofCopier) copier = gprof_copier_new (builder, profile, &edits, &self);
  gprof_copier_copy_all (copier);
  return gprof_builder_finish (builder, gprof_profile_get_info (profile));
}
