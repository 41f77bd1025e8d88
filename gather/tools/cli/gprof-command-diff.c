/* gprofctl diff: says whether a change helped. */

#include "gather/tools/compare/gprof-diff-private.h"
#include "gprof-cli-output.h"
#include "gprof-cli-report.h"
#include "gprof-cli-select.h"
#include "gprof-commands.h"

typedef struct
{
  GprofCliSelect select;
  GprofCliOutput *output;
  GStrv files[GPROF_N_SIDES];
  gboolean as_json;
  int rows;
} Request;

static void
request_clear (Request *self)
{
  gprof_cli_select_clear (&self->select);
  gprof_cli_output_free (self->output);
  g_strfreev (self->files[GPROF_SIDE_BEFORE]);
  g_strfreev (self->files[GPROF_SIDE_AFTER]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, request_clear)

/* GOption gives an option one value, so --before and --after are repeated for each file that follows them.
 * The result borrows its strings. */
static GPtrArray *
repeat_side_options (int argc, char **argv)
{
  static const char *const options[] = { "--before", "--after" };
  GPtrArray *words = g_ptr_array_new_null_terminated (argc, NULL, TRUE);
  const char *open_option = NULL;

  for (int i = 0; i < argc; i++)
    {
      if (argv[i][0] == '-' && argv[i][1] != '\0')
        {
          open_option = NULL;
          for (guint j = 0; j < G_N_ELEMENTS (options); j++)
            if (g_str_has_prefix (argv[i], options[j]))
              open_option = options[j];
        }
      else if (open_option != NULL && !g_str_equal (argv[i - 1], open_option))
        g_ptr_array_add (words, (gpointer) open_option);
      g_ptr_array_add (words, argv[i]);
    }
  return words;
}

static gboolean
take_operands (Request *self, int argc, char **argv, GError **error)
{
  guint n_sides = (self->files[GPROF_SIDE_BEFORE] != NULL) + (self->files[GPROF_SIDE_AFTER] != NULL);

  if (n_sides == 0 && argc == 3)
    for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
      self->files[side] = g_strdupv ((char *[]){ argv[1 + side], NULL });
  else if (n_sides != 2 || argc != 1)
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                           _ ("Give two files, or --before FILE… and --after FILE…"));
      return FALSE;
    }
  return TRUE;
}

static gboolean
prepare_page (Request *self, GError **error)
{
  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);

  if (!gprof_cli_output_is_requested (self->output))
    return TRUE;
  if (!gprof_cli_output_prepare (self->output, NULL, error))
    return FALSE;
  if (g_strcmp0 (gprof_cli_output_get_only_exporter (self->output, options), "flamegraph") == 0)
    return TRUE;

  g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                       _ ("A comparison is written as one flame graph, as with -o diff.html; text and --json "
                          "go to standard output"));
  return FALSE;
}

static GPtrArray *
read_side (Request *self, GprofSide side, GError **error)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func (g_object_unref);

  for (char **file = self->files[side]; *file != NULL; file++)
    {
      GprofProfile *run = gprof_cli_read_selected (*file, &self->select.selection, error);

      if (run == NULL)
        return NULL;
      g_ptr_array_add (runs, run);
    }
  return g_steal_pointer (&runs);
}

static gboolean
compare (Request *self, GError **error)
{
  g_autoptr (GPtrArray) before = read_side (self, GPROF_SIDE_BEFORE, error);
  g_autoptr (GPtrArray) after = before != NULL ? read_side (self, GPROF_SIDE_AFTER, error) : NULL;

  if (after == NULL)
    return FALSE;

  g_autoptr (GprofDiff) diff = gprof_diff_new (before, after);
  GprofLayout layout = gprof_cli_get_layout (stdout, self->rows);

  if (gprof_cli_output_is_requested (self->output))
    {
      g_autoptr (GprofProfile) merged = gprof_diff_merge (diff, error);

      if (merged == NULL || !gprof_cli_output_write (self->output, merged, error))
        return FALSE;
      if (!self->as_json)
        return TRUE;
    }

  g_autofree char *text = self->as_json ? gprof_diff_json (diff) : gprof_diff_text (diff, &layout);
  return gprof_cli_print (stdout, text, error);
}

static int
run (const GprofCommand *command, int argc, char **argv)
{
  g_auto (Request) self = { .output = gprof_cli_output_new (), .rows = GPROF_DEFAULT_ROWS };
  g_autoptr (GPtrArray) words = repeat_side_options (argc, argv);
  g_autoptr (GError) error = NULL;
  const GOptionEntry entries[] = {
    { "before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.files[GPROF_SIDE_BEFORE],
      N_ ("The runs before the change"), N_ ("FILE…") },
    { "after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self.files[GPROF_SIDE_AFTER],
      N_ ("The runs after the change"), N_ ("FILE…") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &self.as_json, N_ ("Print JSON, for scripts") },
    GPROF_CLI_ROWS_ENTRY (&self.rows),
    { NULL },
  };
  const GOptionEntry *groups[] = { entries, self.select.entries, gprof_cli_output_get_entries (self.output),
                                   NULL };

  gprof_cli_select_init (&self.select);
  argc = words->len;
  argv = (char **) words->pdata;
  if (!gprof_cli_parse (command, groups, 0, G_MAXINT, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;

  return take_operands (&self, argc, argv, &error) && gprof_cli_check_rows (self.rows, &error) &&
                 gprof_cli_select_check (&self.select, &error) && prepare_page (&self, &error) &&
                 compare (&self, &error)
             ? 0
             : gprof_cli_fail (error);
}

const GprofCommand gprof_command_diff = {
  "diff",
  "BEFORE AFTER",
  N_ ("Show what changed between profiles, and whether it is noise"),
  "  gprofctl diff old.json new.json\n"
  "  gprofctl diff --before old-*.json --after new-*.json --during load-folder\n"
  "  gprofctl diff old.json new.json -o diff.html --open",
  run,
};
