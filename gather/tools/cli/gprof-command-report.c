/* gprofctl report: explains a profile, and judges it by limits. */

#include "gather/tools/compare/gprof-gate-private.h"
#include "gprof-cli-input.h"
#include "gprof-cli-report.h"
#include "gprof-cli-select.h"
#include "gprof-commands.h"

static GPtrArray *
parse_limits (char **texts, GError **error)
{
  g_autoptr (GPtrArray) limits = g_ptr_array_new_with_free_func ((GDestroyNotify) gprof_limit_free);

  for (; texts != NULL && *texts != NULL; texts++)
    {
      GprofLimit *limit = gprof_limit_parse (*texts, error);

      if (limit == NULL)
        return NULL;
      g_ptr_array_add (limits, limit);
    }
  return g_steal_pointer (&limits);
}

static gboolean
check_stalls (const char *stalls, GError **error)
{
  if (stalls == NULL || g_str_equal (stalls, "groups") || g_str_equal (stalls, "each"))
    return TRUE;
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
               _ ("--stalls takes “groups” or “each”, not “%s”"), stalls);
  return FALSE;
}

/* Returns the exit status, unless it sets ERROR. */
static int
report (const char *operand, const GprofSelection *selection, char **limit_texts, gboolean as_json,
        guint rows, gboolean lists_each_stall, GError **error)
{
  g_autoptr (GPtrArray) limits = parse_limits (limit_texts, error);
  g_autoptr (GprofProfile) profile =
      limits != NULL ? gprof_cli_read_selected (operand, selection, error) : NULL;

  if (profile == NULL)
    return GPROF_CLI_EXIT_FAILURE;

  FILE *for_people = as_json ? stderr : stdout;
  GprofLayout layout = gprof_cli_get_layout (for_people, rows);
  g_autofree char *json = as_json ? gprof_report_json (profile) : NULL;
  g_autofree char *text = NULL;
  GprofVerdict verdict = GPROF_VERDICT_PASS;

  layout.lists_each_stall = lists_each_stall;
  if (limits->len > 0)
    verdict = gprof_gate_judge (profile, limits, &layout, &text);
  else if (!as_json)
    text = gprof_report_text (profile, &layout);

  if (gprof_cli_print (stdout, json ?: "", error))
    gprof_cli_print (for_people, text ?: "", error);
  return verdict;
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  g_auto (GprofCliSelect) select;
  g_auto (GStrv) limits = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *stalls = NULL;
  gboolean as_json = FALSE;
  int rows = GPROF_DEFAULT_ROWS, status = 0;
  const GOptionEntry entries[] = {
    { "fail-if", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &limits,
      N_ ("Exit with 1 if this holds, or 2 if the profile cannot tell"), N_ ("LIMIT") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, N_ ("Print JSON, for scripts") },
    GPROF_CLI_ROWS_ENTRY (&rows),
    { "stalls", 0, 0, G_OPTION_ARG_STRING, &stalls,
      N_ ("List stalls in groups of one cause, or each by itself"), "groups|each" },
    { NULL },
  };

  gprof_cli_select_init (&select);
  if (!gprof_cli_parse (self, (const GOptionEntry *[]){ entries, select.entries, NULL }, 1, 1, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  if (gprof_cli_check_rows (rows, &error) && check_stalls (stalls, &error) &&
      gprof_cli_select_check (&select, &error))
    status =
        report (argv[1], &select.selection, limits, as_json, rows, g_strcmp0 (stalls, "each") == 0, &error);
  if (error == NULL)
    return status;

  /* For a gate, 1 means that a limit was passed, and nothing else. */
  status = gprof_cli_fail (error);
  return limits != NULL ? GPROF_VERDICT_UNKNOWN : status;
}

const GprofCommand gprof_command_report = {
  "report",
  "FILE",
  N_ ("Explain a profile’s stalls, frames and hottest functions"),
  "  gprofctl report profile.json\n"
  "  gprofctl report profile.json --during load-folder --thread main\n"
  "  gprofctl report profile.json --fail-if 'stalls.count>0' --fail-if 'frames.p95>16ms'\n"
  "  gprofctl report profile.json --fail-if 'startup>800ms' --fail-if 'marker:load-folder.p95>80ms'\n"
  "  gprofctl report profile.json --fail-if 'function:parse.total>200ms' --json",
  run,
};
