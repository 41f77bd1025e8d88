/* Collapsed stacks: one line for each stack, with its microseconds. */

#include <glib/gi18n-lib.h>

#include "gprof-call-tree.h"
#include "gprof-names.h"
#include "gprof-writer.h"

typedef struct
{
  GprofWriter *out;
  GprofNames names;
  GprofCallTree calls;
  GprofTally tally;
} Folded;

/* Flame graph scripts take a line that ends in two numbers for a comparison, so a name such as "page 2" must
 * not end in one. */
static void
escape_final_numbers (GStrv names)
{
  for (; *names != NULL; names++)
    {
      const char *space = strrchr (*names, ' ');

      if (space == NULL || space[1 + strspn (space + 1, "0123456789.")] != '\0')
        continue;

      g_autofree char *name = *names;
      *names = g_strdup_printf ("%.*s\\x20%s", (int) (space - name), name, space + 1);
    }
}

/* The suffix by which flame graph scripts know, and colour, code that is not native. */
static void
mark_scripts (GStrv names, GprofProfile *profile)
{
  for (guint32 i = 0; i < gprof_profile_get_n_functions (profile); i++)
    if (gprof_profile_get_function (profile, i)->kind == GPROF_FUNCTION_SCRIPT)
      {
        g_autofree char *name = names[i];

        names[i] = g_strconcat (name, "_[j]", NULL);
      }
}

/* Writes and empties the tally. PREFIX begins each line. */
static void
write_lines (Folded *self, const char *prefix)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();

  for (guint i = 0; i < self->tally.used->len && self->out->error == NULL; i++)
    {
      guint32 leaf = g_array_index (self->tally.used, guint32, i);

      g_ptr_array_set_size (path, 0);
      for (guint32 node = leaf; node != GPROF_NONE; node = gprof_tree_get (&self->calls.tree, node).parent)
        g_ptr_array_add (path, self->names.functions[gprof_tree_get (&self->calls.tree, node).key]);

      gprof_write (self->out, prefix);
      for (guint depth = path->len; depth-- > 0;)
        {
          gprof_write (self->out, path->pdata[depth]);
          gprof_write_char (self->out, depth > 0 ? ';' : ' ');
        }
      gprof_write_integer (self->out, gprof_round_to_units (self->tally.sums[leaf], 1000));
      gprof_write_char (self->out, '\n');
    }
  gprof_tally_empty (&self->tally);
}

/* The format has no comments, so whoever exports is told instead. */
static void
warn_of_caveats (const Folded *self, GprofProfile *profile, GprofExport *job)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      if (!gprof_note_is_caveat (note))
        continue;

      g_autofree char *line = gprof_names_describe_note (&self->names, note);
      g_autofree char *message = g_strdup_printf (_ ("Folded stacks have no room for this note: %s"), line);
      gprof_export_warn (job, message);
    }
}

static gboolean
write_folded (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  gboolean with_waits = g_str_equal (gprof_export_get_string (job, "time"), "wall");
  gboolean by_thread = gprof_export_get_boolean (job, "threads");
  guint32 n_threads = gprof_profile_get_n_threads (profile);
  Folded self = { gprof_writer_new (stream, job) };

  gprof_names_init (&self.names, profile, ";");
  mark_scripts (self.names.functions, profile);
  escape_final_numbers (self.names.functions);
  gprof_call_tree_init (&self.calls, profile, NULL);
  gprof_tally_init (&self.tally, self.calls.tree.nodes->len);

  for (guint32 t = 0; t < n_threads; t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, t);
      const GprofSamples *samples = thread->samples;

      for (guint32 i = 0; i < samples->length; i++)
        if (with_waits || samples->states[i] == GPROF_SAMPLE_RUNNING)
          gprof_tally_add (&self.tally, gprof_call_tree_find (&self.calls, samples->stacks[i]),
                           samples->durations[i]);
      if (by_thread)
        {
          g_autofree char *prefix =
              g_strdup_printf ("%s;%s;", self.names.processes[thread->process], self.names.threads[t]);
          write_lines (&self, prefix);
        }
      gprof_export_set_progress (job, (t + 1.0) / n_threads);
    }
  write_lines (&self, "");
  warn_of_caveats (&self, profile, job);

  gprof_tally_clear (&self.tally);
  gprof_call_tree_clear (&self.calls);
  gprof_names_clear (&self.names);
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "time", GPROF_OPTION_STRING, "cpu", "cpu|wall", N_ ("Count only running time, or waiting too") },
    { "threads", GPROF_OPTION_BOOLEAN, "true", NULL, N_ ("Begin each stack with its process and thread") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info,     "folded", N_ ("Folded stacks"), ".folded",
    GETTEXT_PACKAGE, options,  write_folded,         GPROF_MINOR_VERSION,
  };

  return &info;
}
