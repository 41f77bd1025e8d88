/* One HTML page: page/page.html, with each {{NAME}} replaced by that file and {{profile}} by the JSON below.
 * Times in it are microseconds. */

#include <glib/gi18n-lib.h>

#include "gprof-call-tree.h"
#include "gprof-page.h"

#define RESOURCE_FOLDER "/org/libgprof/flamegraph/"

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
      GprofFunctionRole role = gprof_report_get_function_role (self->report, i);

      put_json (self->out, NULL, "{");
      put_printable (self, "name", self->is_comparison ? function->name : self->names.functions[i]);
      put_text (self->out, "kind", name_kind (function));
      put_printable (self, "library", get_library_name (self->profile, function));
      if (role != GPROF_FUNCTION_ROLE_LIBRARY)
        put_text (self->out, "role", role == GPROF_FUNCTION_ROLE_MACHINERY ? "machinery" : "application");
      if (function->file != NULL)
        {
          put_printable (self, "file", function->file);
          put_integer (self->out, "line", function->line);
        }
      end_object (self->out);
    }
  put_json (self->out, NULL, "{\"name\":\"" GPROF_UNSAMPLED_NAME "\",\"kind\":\"cut\",\"library\":\"\"}]");
}

/* Writes the stacks, with those merged that differ only in addresses. Time without a stack is node 0, whose
 * function is the one after the profile's last. */
static void
write_tree (Page *self)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (self->profile);
  g_autofree guint32 *same_as = self->is_comparison ? match_functions (self->profile) : NULL;
  /* A site is a pair of a function and a line, which a tree can number as well as any other pair. */
  GprofTree sites, tree;

  gprof_tree_init (&sites);
  gprof_tree_init (&tree);
  gprof_tree_add (&tree, GPROF_NONE,
                  gprof_tree_add (&sites, gprof_profile_get_n_functions (self->profile), 0));
  self->stack_nodes = g_new (guint32, stacks->length);
  for (guint32 i = 0; i < stacks->length; i++)
    {
      const GprofFrame *frame = gprof_profile_get_frame (self->profile, stacks->frames[i]);
      guint32 site = same_as != NULL ? gprof_tree_add (&sites, same_as[frame->function], 0)
                                     : gprof_tree_add (&sites, frame->function, frame->line);

      self->stack_nodes[i] = gprof_tree_add (
          &tree, stacks->parents[i] == GPROF_NONE ? GPROF_NONE : self->stack_nodes[stacks->parents[i]], site);
    }

  /* GPROF_NONE becomes -1. */
  PUT_ARRAY (self->out, "nodeParents", i, tree.nodes->len)
    put_integer (self->out, NULL, (gint32) gprof_tree_get (&tree, i).parent);
  PUT_ARRAY (self->out, "nodeFunctions", i, tree.nodes->len)
    put_integer (self->out, NULL, gprof_tree_get (&sites, gprof_tree_get (&tree, i).key).parent);
  PUT_ARRAY (self->out, "nodeLines", i, tree.nodes->len)
    put_integer (self->out, NULL, gprof_tree_get (&sites, gprof_tree_get (&tree, i).key).key);
  gprof_tree_clear (&tree);
  gprof_tree_clear (&sites);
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
  put_text (self->out, "ending", gprof_report_describe_ending (self->report, index));
  if (process->ending == GPROF_ENDING_EXIT)
    put_integer (self->out, "status", process->ending_code);
  if (process->ending == GPROF_ENDING_SIGNAL)
    put_integer (self->out, "signal", process->ending_code);
  put_time (self, "overhead", process->tick_cost_total);
  end_object (self->out);
}

/* A marker is three numbers: the index of its name, the time since the start of the one before, and its
 * length. */
static void
write_markers (Page *self, guint32 thread, guint32 n_markers)
{
  g_autoptr (GHashTable) indices = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  gint64 previous = 0;

  PUT_ARRAY (self->out, "markers", i, n_markers)
    {
      const GprofMarker *marker = gprof_profile_get_marker (self->profile, thread, i);

      if (!g_hash_table_contains (indices, marker->name))
        {
          g_hash_table_insert (indices, (gpointer) marker->name, GUINT_TO_POINTER (names->len));
          g_ptr_array_add (names, (gpointer) marker->name);
        }
      put_integer (self->out, NULL, GPOINTER_TO_UINT (g_hash_table_lookup (indices, marker->name)));
      put_time (self, NULL, marker->start - previous);
      put_time (self, NULL, marker->end - marker->start);
      previous = marker->start;
    }
  PUT_ARRAY (self->out, "markerNames", i, names->len)
    put_printable (self, NULL, g_ptr_array_index (names, i));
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
  write_markers (self, index, self->is_comparison ? 0 : thread->n_markers);
  /* A sample is three numbers: the time since the one before, its duration, and its node times 4 plus its
   * state. */
  PUT_ARRAY (self->out, "samples", i, self->out->error == NULL ? samples->length : 0)
    {
      put_time (self, NULL, samples->times[i] - (i > 0 ? samples->times[i - 1] : 0));
      put_time (self, NULL, samples->durations[i]);
      gint64 node = samples->stacks[i] == GPROF_NONE ? 0 : self->stack_nodes[samples->stacks[i]];

      put_integer (self->out, NULL, node * 4 + samples->states[i]);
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
  gprof_page_write_answer (self);
  gprof_page_write_heap (self);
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

/* The scripts are modules, so that linters can check them. In the page they are one, and need no imports. */
static void
write_without_imports (Page *self, const char *text)
{
  for (const char *import; (import = strstr (text, "\nimport ")) != NULL; text = strchr (import + 1, '\n'))
    gprof_write_bytes (self->out, text, import - text);
  gprof_write (self->out, text);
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
        write_without_imports (self, find_resource (name, length));
      rest = name + length + 2;
    }
  gprof_write (self->out, rest);
}

static gboolean
write_flamegraph (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  g_autoptr (GprofReport) report = gprof_report_new (profile);
  Page self = {
    .out = gprof_writer_new (stream, job),
    .job = job,
    .profile = profile,
    .report = report,
    .is_comparison = gprof_profile_lookup_metadata (profile, GPROF_NONE, "comparison-side") != NULL,
  };

  gprof_names_init (&self.names, profile, "");
  write_page (&self);
  g_free (self.stack_nodes);
  gprof_names_clear (&self.names);
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "time", GPROF_OPTION_STRING, "auto", "auto|cpu|wall",
      N_ ("What the page shows first; auto is memory if something leaks, or else CPU time") },
    { "title", GPROF_OPTION_STRING, "", NULL, N_ ("The page’s title, in place of the program’s name") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info,     "flamegraph", N_ ("Flame graph page"), ".html",
    GETTEXT_PACKAGE, options,      write_flamegraph,        GPROF_MINOR_VERSION,
  };

  return &info;
}
