/* Describes a capture and the recorder as D-Bus dictionaries. */

#include "gprof-summary-private.h"

#include <errno.h>
#include <unistd.h>

#include "gprof-capture-private.h"
#include "gprof-memory-private.h"
#include "libgprof/gprof-profiler-private.h"
#include "libgprof/recorder/gprof-recorder.h"

typedef struct
{
  GVariantDict dict;
  GVariantBuilder losses;
  GVariantBuilder warnings;
} Summary;

static void
summary_init (Summary *self)
{
  g_variant_dict_init (&self->dict, NULL);
  g_variant_builder_init (&self->losses, G_VARIANT_TYPE ("a(stts)"));
  g_variant_builder_init (&self->warnings, G_VARIANT_TYPE_STRING_ARRAY);
}

static GVariant *
summary_end (Summary *self)
{
  g_variant_dict_insert_value (&self->dict, "losses", g_variant_builder_end (&self->losses));
  g_variant_dict_insert_value (&self->dict, "warnings", g_variant_builder_end (&self->warnings));
  return g_variant_dict_end (&self->dict);
}

static GVariant *
new_text (const char *text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text ?: "", -1));
}

static void
add_note (const GprofNote *note, gpointer data)
{
  Summary *self = data;

  if (note->kind == GPROF_NOTE_LOST_RECORDS || note->kind == GPROF_NOTE_LOST_DETAIL)
    g_variant_builder_add (&self->losses, "(stt@s)", note->key, note->count, note->bytes,
                           new_text (note->text));
  else if (note->kind == GPROF_NOTE_WARNING)
    g_variant_builder_add_value (&self->warnings, new_text (note->text));
  else if (note->kind == GPROF_NOTE_METADATA && g_str_equal (note->key, "tick-source"))
    g_variant_dict_insert_value (&self->dict, note->key, new_text (note->text));
}

GVariant *
gprof_summarize_profile (GprofProfile *profile, GPtrArray *warnings)
{
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  guint64 n_samples = 0, n_markers = 0;
  Summary self;

  summary_init (&self);
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    {
      n_samples += gprof_profile_get_thread (profile, i)->samples->length;
      n_markers += gprof_profile_get_thread (profile, i)->n_markers;
    }
  g_variant_dict_insert (&self.dict, "duration", "t", (guint64) (info->end - info->start) / 1000);
  g_variant_dict_insert (&self.dict, "threads", "u", gprof_profile_get_n_threads (profile));
  g_variant_dict_insert (&self.dict, "samples", "t", n_samples);
  g_variant_dict_insert (&self.dict, "markers", "t", n_markers);

  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    add_note (gprof_profile_get_note (profile, i), &self);
  for (guint i = 0; i < warnings->len; i++)
    g_variant_builder_add_value (&self.warnings, new_text (g_ptr_array_index (warnings, i)));
  return summary_end (&self);
}

static void
add_to_total (const GprofNote *note, gpointer total)
{
  if (!gprof_memory_is_reserved (note->key))
    *(guint64 *) total += note->bytes;
}

GVariant *
gprof_summarize_profiler (const char *instance)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autoptr (GVariant) metadata = g_variant_take_ref (gprof_profiler_dup_metadata (profiler));
  const GprofRingHeader *header = gprof_recorder_get_header ();
  g_autofree char *pid_namespace = g_file_read_link ("/proc/self/ns/pid", NULL);
  g_autofree char *stall_dir = NULL;
  const char *application_id = NULL;
  guint64 buffer_size, memory = 0;
  guint interval, stall;
  Summary self;

  g_object_get (profiler, "interval", &interval, "buffer-size", &buffer_size, "stall", &stall, "stall-dir",
                &stall_dir, NULL);
  /* The properties are for the next start, and may not be what this recording was given. */
  if (header != NULL)
    {
      interval = header->interval / 1000;
      stall = header->stall_threshold / 1000;
      buffer_size = (guint64) header->n_chunks * header->chunk_size;
    }
  g_variant_lookup (metadata, "application-id", "&s", &application_id);
  gprof_memory_describe (add_to_total, &memory);

  summary_init (&self);
  g_variant_dict_insert (&self.dict, "state", "s", gprof_name_state (gprof_profiler_get_state (profiler)));
  g_variant_dict_insert (&self.dict, "instance", "s", instance);
  g_variant_dict_insert (&self.dict, "pid", "u", (guint32) getpid ());
  g_variant_dict_insert_value (&self.dict, "pid-namespace", new_text (pid_namespace));
  g_variant_dict_insert_value (&self.dict, "program", new_text (program_invocation_short_name));
  g_variant_dict_insert_value (&self.dict, "application-id", new_text (application_id));
  g_variant_dict_insert (&self.dict, "interval", "t", (guint64) interval);
  g_variant_dict_insert (&self.dict, "buffer-size", "t", buffer_size);
  g_variant_dict_insert (&self.dict, "stall", "t", (guint64) stall);
  g_variant_dict_insert_value (&self.dict, "stall-dir", new_text (stall_dir));
  g_variant_dict_insert (&self.dict, "memory", "t", memory);
  g_variant_dict_insert (&self.dict, "captures", "u", gprof_capture_count_pending ());
  gprof_describe_own_recorder (add_note, &self);
  return summary_end (&self);
}

const char *
gprof_name_state (GprofState state)
{
  g_autoptr (GEnumClass) states = g_type_class_ref (GPROF_TYPE_STATE);

  return g_enum_get_value (states, state)->value_nick;
}
