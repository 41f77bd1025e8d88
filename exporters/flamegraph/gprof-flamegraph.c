/* One HTML page: page/page.html, with each {{NAME}} replaced by that file and {{profile}} by the JSON below.
 * Times in it are microseconds. */

#include <glib/gi18n-lib.h>

#include "gprof-call-tree.h"
#include "gprof-names.h"
#include "gprof-writer.h"

#define RESOURCE_FOLDER "/org/libgprof/flamegraph/"

typedef struct
{
  GprofWriter *out;
  GprofExport *job;
  GprofProfile *profile;
  GprofNames names;
  GprofCallTree calls;
  gboolean is_comparison;
} Page;

/* Each writes BEFORE, which is the JSON that leads up to the value. */

static void
put_text (Page *self, const char *before, const char *text)
{
  g_autofree char *printable = text != NULL ? gprof_make_printable (text, "") : NULL;

  gprof_write (self->out, before);
  gprof_write_json_string (self->out, printable);
}

static void
put_integer (Page *self, const char *before, gint64 value)
{
  gprof_write (self->out, before);
  gprof_write_integer (self->out, value);
}

static void
put_index (Page *self, const char *before, guint32 index)
{
  put_integer (self, before, index == GPROF_NONE ? -1 : (gint64) index);
}

static void
put_time (Page *self, const char *before, gint64 time)
{
  gprof_write (self->out, before);
  gprof_write_scaled (self->out, time, 3);
}

static const char *
get_library_name (GprofProfile *profile, const GprofFunction *function)
{
  return function->library != GPROF_NONE ? gprof_profile_get_library (profile, function->library)->name : "";
}

/* Two builds have different addresses and lines, so a comparison goes by name and library name. */
static guint32 *
match_functions (GprofProfile *profile)
{
  guint32 n_functions = gprof_profile_get_n_functions (profile);
  g_autoptr (GHashTable) firsts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  guint32 *same_as = g_new (guint32, n_functions);

  for (guint32 i = 0; i < n_functions; i++)
    {
      const GprofFunction *function = gprof_profile_get_function (profile, i);
      /* No UTF-8 has this byte. */
      g_autofree char *key = g_strconcat (function->name, "\xff", get_library_name (profile, function), NULL);

      if (!g_hash_table_contains (firsts, key))
        g_hash_table_insert (firsts, g_strdup (key), GUINT_TO_POINTER (i));
      same_as[i] = GPOINTER_TO_UINT (g_hash_table_lookup (firsts, key));
    }
  return same_as;
}

static void
write_functions (Page *self)
{
  static const char *const kinds[] = { "native", "label", "wait", "cut" };

  gprof_write (self->out, ",\n\"functions\":[");
  for (guint32 i = 0; i < gprof_profile_get_n_functions (self->profile); i++)
    {
      const GprofFunction *function = gprof_profile_get_function (self->profile, i);

      put_text (self, "{\"name\":", self->is_comparison ? function->name : self->names.functions[i]);
      put_text (self, ",\"kind\":", kinds[function->kind]);
      put_text (self, ",\"library\":", get_library_name (self->profile, function));
      if (function->file != NULL)
        {
          put_text (self, ",\"file\":", function->file);
          put_integer (self, ",\"line\":", function->line);
        }
      gprof_write (self->out, "},");
    }
  gprof_write (self->out, "{\"name\":\"" GPROF_UNSAMPLED_NAME "\",\"kind\":\"cut\",\"library\":\"\"}]");
}

static void
write_tree (Page *self)
{
  const GprofTree *tree = &self->calls.tree;

  gprof_write (self->out, ",\n\"nodeParents\":[");
  for (guint32 i = 0; i < tree->nodes->len; i++)
    put_index (self, i > 0 ? "," : "", gprof_tree_get (tree, i).parent);
  gprof_write (self->out, "],\n\"nodeFunctions\":[");
  for (guint32 i = 0; i < tree->nodes->len; i++)
    put_index (self, i > 0 ? "," : "", gprof_tree_get (tree, i).key);
  gprof_write (self->out, "]");
}

static void
write_processes (Page *self)
{
  gprof_write (self->out, ",\n\"processes\":[");
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->profile); i++)
    {
      const GprofProcess *process = gprof_profile_get_process (self->profile, i);

      put_text (self, i > 0 ? ",{\"name\":" : "{\"name\":", process->name);
      put_text (self, ",\"label\":", self->names.processes[i]);
      put_text (self, ",\"commandLine\":", process->command_line);
      put_text (self, ",\"side\":", gprof_profile_lookup_metadata (self->profile, i, "comparison-side"));
      put_text (self, ",\"runs\":", gprof_profile_lookup_metadata (self->profile, i, "comparison-runs"));
      if (process->ending == GPROF_ENDING_SIGNAL)
        put_integer (self, ",\"signal\":", process->ending_code);
      put_time (self, ",\"overhead\":", process->tick_cost_total);
      gprof_write (self->out, "}");
    }
  gprof_write (self->out, "]");
}

static gboolean
is_on_strip (Page *self, const GprofMarker *marker)
{
  const GprofValue *late = gprof_profile_lookup_value (self->profile, marker, "late", GPROF_FIELD_INTEGER);

  if (g_str_equal (marker->name, "Frame"))
    return g_str_equal (marker->category, "GTK") && late != NULL && late->integer != 0;
  return g_str_equal (marker->name, "Stall") && g_str_equal (marker->category, "Main loop");
}

static void
write_markers (Page *self, guint32 thread)
{
  const char *opening = "{\"name\":";

  gprof_write (self->out, ",\"markers\":[");
  for (guint32 i = 0; i < gprof_profile_get_thread (self->profile, thread)->n_markers; i++)
    {
      const GprofMarker *marker = gprof_profile_get_marker (self->profile, thread, i);

      if (!is_on_strip (self, marker))
        continue;

      g_autofree char *payload = gprof_describe_payload (self->profile, marker);
      put_text (self, opening, marker->name);
      put_text (self, ",\"text\":", payload);
      put_time (self, ",\"start\":", marker->start);
      put_time (self, ",\"end\":", marker->end);
      gprof_write (self->out, "}");
      opening = ",{\"name\":";
    }
  gprof_write (self->out, "]");
}

/* A sample is three numbers: the time since the one before, its duration, and its node times 4 plus its
 * state. */
static void
write_samples (Page *self, const GprofSamples *samples)
{
  gprof_write (self->out, ",\"samples\":[");
  for (guint32 i = 0; i < samples->length && self->out->error == NULL; i++)
    {
      put_time (self, i > 0 ? "," : "", samples->times[i] - (i > 0 ? samples->times[i - 1] : 0));
      put_time (self, ",", samples->durations[i]);
      put_integer (self, ",",
                   (gint64) gprof_call_tree_find (&self->calls, samples->stacks[i]) * 4 + samples->states[i]);
    }
  gprof_write (self->out, "]");
}

static void
write_threads (Page *self)
{
  guint32 n_threads = gprof_profile_get_n_threads (self->profile);

  gprof_write (self->out, ",\n\"threads\":[");
  for (guint32 i = 0; i < n_threads; i++)
    {
      const GprofThread *thread = gprof_profile_get_thread (self->profile, i);

      put_text (self, i > 0 ? ",\n{\"name\":" : "{\"name\":", thread->name);
      put_text (self, ",\"label\":", self->names.threads[i]);
      put_index (self, ",\"process\":", thread->process);
      put_text (self, ",\"unsampled\":", thread->unsampled);
      write_markers (self, i);
      write_samples (self, thread->samples);
      gprof_write (self->out, "}");
      gprof_export_set_progress (self->job, (i + 1.0) / n_threads);
    }
  gprof_write (self->out, "]");
}

static void
write_history (Page *self)
{
  static const char *const units[] = { "number", "bytes", "percent" };
  const char *opening = "{\"name\":";

  gprof_write (self->out, ",\n\"history\":[");
  for (guint32 s = 0; s < gprof_profile_get_n_series (self->profile); s++)
    {
      const GprofSeries *series = gprof_profile_get_series (self->profile, s);

      if (!series->is_history || series->length == 0)
        continue;
      put_text (self, opening, series->name);
      put_index (self, ",\"process\":", series->process);
      put_text (self, ",\"unit\":", units[series->unit < G_N_ELEMENTS (units) ? series->unit : 0]);
      for (guint32 i = 0; i < series->length; i++)
        {
          put_time (self, i > 0 ? "],[" : ",\"readings\":[[", series->times[i]);
          gprof_write_char (self->out, ',');
          gprof_write_json_number (self->out, series->values[i]);
        }
      gprof_write (self->out, "]]}");
      opening = ",{\"name\":";
    }
  gprof_write (self->out, "]");
}

static void
write_notes (Page *self)
{
  gprof_write (self->out, ",\n\"notes\":[");
  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);
      g_autofree char *line = gprof_names_describe_note (&self->names, note);

      put_text (self, i > 0 ? ",{\"text\":" : "{\"text\":", line);
      if (gprof_note_is_caveat (note))
        put_text (self, note->kind == GPROF_NOTE_WARNING ? ",\"warning\":" : ",\"loss\":", note->text);
      gprof_write_char (self->out, '}');
    }
  gprof_write (self->out, "]");
}

static void
write_profile (Page *self)
{
  const GprofProfileInfo *info = gprof_profile_get_info (self->profile);

  put_text (self, "{\"title\":", gprof_export_get_string (self->job, "title"));
  put_text (self, ",\"time\":", gprof_export_get_string (self->job, "time"));
  put_integer (self, ",\"date\":", (info->origin_real + info->start) / 1000000);
  put_time (self, ",\"interval\":", info->interval);
  put_time (self, ",\"start\":", info->start);
  put_time (self, ",\"end\":", info->end);
  write_functions (self);
  write_tree (self);
  write_processes (self);
  write_threads (self);
  write_history (self);
  write_notes (self);
  gprof_write (self->out, "}");
}

/* Returns the text of a file in page/. It is part of this module, which is never unloaded. */
static const char *
find_resource (const char *name, gsize length)
{
  g_autofree char *path = g_strdup_printf (RESOURCE_FOLDER "%.*s", (int) length, name);
  g_autoptr (GBytes) bytes = g_resources_lookup_data (path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);

  return g_bytes_get_data (bytes, NULL);
}

static void
write_page (Page *self)
{
  const char *rest = find_resource ("page.html", strlen ("page.html"));

  for (const char *hole; (hole = strstr (rest, "{{")) != NULL;)
    {
      const char *name = hole + 2;
      gsize length = strcspn (name, "}");

      gprof_write_bytes (self->out, rest, hole - rest);
      if (g_str_has_prefix (name, "profile}}"))
        write_profile (self);
      else
        gprof_write (self->out, find_resource (name, length));
      rest = name + length + 2;
    }
  gprof_write (self->out, rest);
}

static gboolean
write_flamegraph (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  Page self = {
    .out = gprof_writer_new (stream, job),
    .job = job,
    .profile = profile,
    .is_comparison = gprof_profile_lookup_metadata (profile, GPROF_NONE, "comparison-side") != NULL,
  };
  g_autofree guint32 *same_as = self.is_comparison ? match_functions (profile) : NULL;

  gprof_names_init (&self.names, profile, "");
  gprof_call_tree_init (&self.calls, profile, same_as);
  write_page (&self);
  gprof_call_tree_clear (&self.calls);
  gprof_names_clear (&self.names);
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "time", GPROF_OPTION_STRING, "cpu", "cpu|wall",
      N_ ("The time that the page shows first; it has both") },
    { "title", GPROF_OPTION_STRING, "", NULL, N_ ("The page’s title, in place of the program’s name") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info, "flamegraph", N_ ("Flame graph page"), ".html", GETTEXT_PACKAGE, options, write_flamegraph,
  };

  return &info;
}
