/* Writes the meta object and the libraries of a Gecko profile. */

#include "gecko.h"

static void
put_entry (GprofWriter *out, const char *label, const char *value)
{
  put_json (out, NULL, "{");
  put_text (out, "label", label);
  put_text (out, "format", "string");
  put_text (out, "value", value);
  end_object (out);
}

static void
begin_section (Gecko *self, const char *title, guint32 index)
{
  const GprofProcess *process = index != GPROF_NONE ? gprof_profile_get_process (self->profile, index) : NULL;
  g_autofree char *label = process != NULL
                               ? g_strdup_printf ("%s: %s (%d)", title, process->name, process->pid)
                               : g_strdup (title);

  put_json (self->out, NULL, "{");
  put_text (self->out, "label", label);
  put_json (self->out, "entries", "[");
}

static void
end_section (Gecko *self)
{
  gprof_write (self->out, "]}");
}

static char *
describe_note (const GprofNote *note)
{
  GString *text = g_string_new (NULL);

  if (note->count > 0)
    g_string_append_printf (text, "%" G_GUINT64_FORMAT "%s", note->count, note->bytes > 0 ? ", " : ". ");
  if (note->bytes > 0 || note->kind == GPROF_NOTE_MEMORY)
    g_string_append_printf (text, "%" G_GUINT64_FORMAT " bytes. ", note->bytes);
  g_string_append (text, note->text);
  return g_string_free (text, FALSE);
}

static void
put_notes (Gecko *self, GprofNoteKind kind, const char *title)
{
  const GprofNote *previous = NULL;

  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);

      if (note->kind != kind)
        continue;
      if (previous != NULL && previous->process != note->process)
        end_section (self);
      if (previous == NULL || previous->process != note->process)
        begin_section (self, title, note->process);

      g_autofree char *text = describe_note (note);
      put_entry (self->out, note->key, text);
      previous = note;
    }
  if (previous != NULL)
    end_section (self);
}

static void
put_process (Gecko *self, guint32 index)
{
  const GprofProcess *process = gprof_profile_get_process (self->profile, index);
  GArray *threads = self->processes[index].threads;
  char number[16];

  begin_section (self, "Process", index);
  put_entry (self->out, "Command line", process->command_line);
  g_snprintf (number, sizeof number, "%d", process->parent_pid);
  if (process->parent_pid != 0)
    put_entry (self->out, "Parent", number);
  g_snprintf (number, sizeof number, "%d", process->ending_code);
  if (process->ending == GPROF_ENDING_EXIT || process->ending == GPROF_ENDING_SIGNAL)
    put_entry (self->out, process->ending == GPROF_ENDING_EXIT ? "Exit status" : "Killed by signal", number);

  for (guint i = 0; i < threads->len; i++)
    {
      const GprofThread *thread =
          gprof_profile_get_thread (self->profile, g_array_index (threads, guint32, i));

      if (thread->unsampled != NULL)
        {
          g_autofree char *label = g_strdup_printf ("No stacks for %s (%d)", thread->name, thread->tid);

          put_entry (self->out, label, thread->unsampled);
        }
    }
  end_section (self);
}

/* What the viewer lists under "Profile Info", the most urgent first. */
static void
put_extra (Gecko *self)
{
  put_json (self->out, "extra", "[");
  put_notes (self, GPROF_NOTE_WARNING, "Warnings");
  put_notes (self, GPROF_NOTE_LOST_RECORDS, "Lost records");
  put_notes (self, GPROF_NOTE_LOST_DETAIL, "Lost detail");
  put_notes (self, GPROF_NOTE_METADATA, "Metadata");
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->profile); i++)
    put_process (self, i);
  put_notes (self, GPROF_NOTE_MEMORY, "The profiler's own memory");
  end_array (self->out);
}

static void
put_metadata (Gecko *self, const char *key, const char *note_key)
{
  const char *value = gprof_profile_lookup_metadata (self->profile, 0, note_key);

  if (value != NULL)
    put_text (self->out, key, value);
}

void
gecko_put_meta_basics (Gecko *self)
{
  put_integer (self->out, "version", GECKO_RAW_VERSION);
  put_time (self->out, "startTime", self->info->origin_real);
  gecko_put_categories (self);
}

void
gecko_put_meta (Gecko *self)
{
  GprofWriter *out = self->out;
  const GprofProcess *first =
      gprof_profile_get_n_processes (self->profile) > 0 ? gprof_profile_get_process (self->profile, 0) : NULL;

  put_json (out, "meta", "{");
  if (self->is_raw)
    put_json (out, NULL,
              "\"shutdownTime\":null,\"presymbolicated\":true,\"debug\":0,\"gcpoison\":0,\"asyncstack\":0");
  else
    put_json (out, "preprocessedProfileVersion",
              G_STRINGIFY (GECKO_PROCESSED_VERSION) ",\"symbolicated\":true,\"usesOnlyOneStackType\":true,"
                                                    "\"sourceCodeIsNotOnSearchfox\":true");
  put_text (out, "importedFrom", "libgprof " PACKAGE_VERSION);
  gecko_put_meta_basics (self);
  put_time (out, "interval", self->interval);
  put_time (out, "profilingStartTime", self->info->start);
  /* The viewer cannot show a range without width, and hides a sample at its very end: the last wait. */
  put_time (out, "profilingEndTime", MAX (self->info->end, self->info->start + self->interval) + 1000);
  put_json (out, NULL, "\"stackwalk\":1,\"processType\":0");
  put_json (out, "sampleUnits", "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"µs\"}");
  put_text (out, "product", first != NULL ? first->name : "libgprof");
  if (first != NULL)
    {
      put_text (out, "arguments", first->command_line);
      put_metadata (self, "oscpu", "os");
      put_metadata (self, "CPUName", "cpu");
    }
  gecko_put_schemas (self);
  put_extra (self);
  end_object (out);
}

/* The build id's first 16 bytes as a little-endian GUID, and an age of 0. */
static void
put_breakpad_id (GprofWriter *out, const char *build_id)
{
  static const guint8 order[16] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
  gsize length = strlen (build_id);
  char id[34] = { [32] = '0' };

  for (gsize i = 0; i < 32; i++)
    {
      gsize from = order[i / 2] * 2 + i % 2;

      id[i] = from < length && g_ascii_isxdigit (build_id[from]) ? g_ascii_toupper (build_id[from]) : '0';
    }
  put_text (out, "breakpadId", id);
}

void
gecko_put_libraries (Gecko *self)
{
  GprofWriter *out = self->out;
  guint64 next_address = 0;

  PUT_ARRAY (out, "libs", i, gprof_profile_get_n_libraries (self->profile))
    {
      const GprofLibrary *library = gprof_profile_get_library (self->profile, i);

      put_json (out, NULL, "{");
      put_text (out, "arch", library->arch);
      put_text (out, "name", library->name);
      put_text (out, "path", library->path);
      put_text (out, "debugName", library->name);
      put_text (out, "debugPath", library->path);
      put_breakpad_id (out, library->build_id);
      put_text (out, "codeId", *library->build_id != '\0' ? library->build_id : NULL);
      if (self->is_raw)
        {
          /* The layout wants ranges, but frames have names and the profile keeps no load addresses. */
          put_unsigned (out, "start", next_address);
          next_address += CLAMP (library->size, 1, G_MAXUINT32);
          put_unsigned (out, "end", next_address);
          put_integer (out, "offset", 0);
        }
      else
        {
          put_unsigned (out, "gprofSize", library->size);
          put_integer (out, "gprofSymbols", library->symbols);
        }
      end_object (out);
    }
}
