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

static void
put_printable (Page *self, const char *key, const char *text)
{
  g_autofree char *printable = text != NULL ? gprof_escape_text (text, "") : NULL;

  put_text (self->out, key, printable);
}

static void
put_time (Page *self, const char *key, gint64 time)
{
  put_scaled (self->out, key, time, 3);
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

/* The page has a colour of each name. */
static const char *
name_kind (const GprofFunction *function)
{
  switch (function->kind)
    {
    case GPROF_FUNCTION_NATIVE:
      break;
    case GPROF_FUNCTION_LABEL:
      return "label";
    case GPROF_FUNCTION_WAIT:
      return function->wait == GPROF_WAIT_CPU    ? "runnable"
             : function->wait == GPROF_WAIT_IDLE ? "idle"
                                                 : "blocked";
    case GPROF_FUNCTION_CUT:
      return "cut";
    case GPROF_FUNCTION_SCRIPT:
      return "script";
    }
  return "native";
}

static void
write_functions (Page *self)
{
  put_json (self->out, "functions", "[");
  for (guint32 i = 0; i < gprof_profile_get_n_functions (self->profile); i++)
    {
      const GprofFunction *function = gprof_profile_get_function (self->profile, i);

      put_json (self->out, NULL, "{");
      put_printable (self, "name", self->is_comparison ? function->name : self->names.functions[i]);
      put_text (self->out, "kind", name_kind (function));
      put_printable (self, "library", get_library_name (self->profile, function));
      if (function->file != NULL)
        {
          put_printable (self, "file", function->file);
          put_integer (self->out, "line", function->line);
        }
      end_object (self->out);
    }
  put_json (self->out, NULL, "{\"name\":\"" GPROF_UNSAMPLED_NAME "\",\"kind\":\"cut\",\"library\":\"\"}]");
}

static void
write_tree (Page *self)
{
  const GprofTree *tree = &self->calls.tree;

  /* GPROF_NONE becomes -1. */
  PUT_ARRAY (self->out, "nodeParents", i, tree->nodes->len)
    put_integer (self->out, NULL, (gint32) gprof_tree_get (tree, i).parent);
  PUT_ARRAY (self->out, "nodeFunctions", i, tree->nodes->len)
    put_integer (self->out, NULL, gprof_tree_get (tree, i).key);
}

static void
write_process (Page *self, guint32 index)
{
  const GprofProcess *process = gprof_profile_get_process (self->profile, index);

  put_json (self->out, NULL, "{");
  put_printable (self, "name", process->name);
  put_printable (self, "label", self->names.processes[index]);
  put_printable (self, "commandLine", process->command_line);
  put_printable (self, "side", gprof_profile_lookup_metadata (self->profile, index, "comparison-side"));
  put_printable (self, "runs", gprof_profile_lookup_metadata (self->profile, index, "comparison-runs"));
  if (process->ending == GPROF_ENDING_SIGNAL)
    put_integer (self->out, "signal", process->ending_code);
  put_time (self, "overhead", process->tick_cost_total);
  end_object (self->out);
}

/* The page shows only stalls and late frames. */
static void
write_marker (Page *self, const GprofMarker *marker)
{
  const GprofValue *late =
      gprof_profile_lookup_value (self->profile, marker, GPROF_KEY_LATE, GPROF_FIELD_INTEGER);
  gboolean is_late =
      gprof_marker_has_kind (marker, GPROF_MARKER_KIND_FRAME) && late != NULL && late->integer != 0;

  if (!is_late && !gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STALL))
    return;

  g_autofree char *payload = gprof_describe_payload (self->profile, marker);
  put_json (self->out, NULL, "{");
  put_text (self->out, "kind", is_late ? "late" : "stall");
  put_text (self->out, "text", payload);
  put_time (self, "start", marker->start);
  put_time (self, "end", marker->end);
  end_object (self->out);
}

static void
write_thread (Page *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  const GprofSamples *samples = thread->samples;

  put_json (self->out, NULL, "\n{");
  put_printable (self, "name", thread->name);
  put_printable (self, "label", self->names.threads[index]);
  put_integer (self->out, "process", thread->process);
  put_printable (self, "unsampled", thread->unsampled);
  PUT_ARRAY (self->out, "markers", i, thread->n_markers)
    write_marker (self, gprof_profile_get_marker (self->profile, index, i));
  /* A sample is three numbers: the time since the one before, its duration, and its node times 4 plus its
   * state. */
  PUT_ARRAY (self->out, "samples", i, self->out->error == NULL ? samples->length : 0)
    {
      put_time (self, NULL, samples->times[i] - (i > 0 ? samples->times[i - 1] : 0));
      put_time (self, NULL, samples->durations[i]);
      put_integer (self->out, NULL,
                   (gint64) gprof_call_tree_find (&self->calls, samples->stacks[i]) * 4 + samples->states[i]);
    }
  end_object (self->out);
  gprof_export_set_progress (self->job, (index + 1.0) / gprof_profile_get_n_threads (self->profile));
}

static void
write_history (Page *self, const GprofSeries *series)
{
  static const char *const units[] = { "number", "bytes", "percent" };

  if (!series->is_history || series->length == 0)
    return;

  put_json (self->out, NULL, "{");
  put_printable (self, "name", series->name);
  put_integer (self->out, "process", series->process);
  put_text (self->out, "unit", units[series->unit < G_N_ELEMENTS (units) ? series->unit : 0]);
  PUT_ARRAY (self->out, "readings", i, series->length)
    {
      put_json (self->out, NULL, "[");
      put_time (self, NULL, series->times[i]);
      put_number (self->out, NULL, series->values[i]);
      end_array (self->out);
    }
  end_object (self->out);
}

static void
write_note (Page *self, const GprofNote *note)
{
  g_autofree char *line = gprof_names_describe_note (&self->names, note);

  put_json (self->out, NULL, "{");
  put_text (self->out, "text", line);
  if (gprof_note_is_caveat (note))
    put_printable (self, note->kind == GPROF_NOTE_WARNING ? "warning" : "loss", note->text);
  end_object (self->out);
}

static void
write_profile (Page *self)
{
  GprofProfile *profile = self->profile;
  const GprofProfileInfo *info = gprof_profile_get_info (profile);

  gprof_write_char (self->out, '{');
  put_printable (self, "title", gprof_export_get_string (self->job, "title"));
  put_text (self->out, "time", gprof_export_get_string (self->job, "time"));
  put_integer (self->out, "date", (info->origin_real + info->start) / 1000000);
  put_time (self, "interval", info->interval);
  put_time (self, "start", info->start);
  put_time (self, "end", info->end);
  write_functions (self);
  write_tree (self);
  PUT_ARRAY (self->out, "processes", i, gprof_profile_get_n_processes (profile))
    write_process (self, i);
  PUT_ARRAY (self->out, "threads", i, gprof_profile_get_n_threads (profile))
    write_thread (self, i);
  PUT_ARRAY (self->out, "history", i, gprof_profile_get_n_series (profile))
    write_history (self, gprof_profile_get_series (profile, i));
  PUT_ARRAY (self->out, "notes", i, gprof_profile_get_n_notes (profile))
    write_note (self, gprof_profile_get_note (profile, i));
  end_object (self->out);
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
    sizeof info,     "flamegraph", N_ ("Flame graph page"), ".html",
    GETTEXT_PACKAGE, options,      write_flamegraph,        GPROF_MINOR_VERSION,
  };

  return &info;
}
