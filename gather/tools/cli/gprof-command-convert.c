/* gprofctl convert: writes a profile in other formats. */

#include "gather/symbols/gprof-symbolicate-private.h"
#include "gprof-cli-input.h"
#include "gprof-cli-output.h"
#include "gprof-cli-select.h"
#include "gprof-commands.h"

/* SYMBOLS is NULL to keep the names as they are. */
static GprofProfile *
load (const char *operand, const GprofSelection *selection, const GprofSymbolOptions *symbols, GError **error)
{
  g_autoptr (GprofProfile) whole = gprof_cli_read_profile_to_rewrite (operand, error);
  g_autoptr (GprofProfile) part = whole != NULL ? gprof_select (whole, selection, error) : NULL;

  if (part == NULL || symbols == NULL)
    return g_steal_pointer (&part);
  g_clear_object (&whole);
  return gprof_symbolicate (part, symbols, gprof_cli_get_monitor (), error);
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  gboolean symbolicate = FALSE, use_debuginfod = FALSE;
  g_auto (GStrv) debug_dirs = NULL;
  const GOptionEntry entries[] = {
    { "symbolicate", 0, 0, G_OPTION_ARG_NONE, &symbolicate,
      N_ ("Look up names and lines again, on this machine") },
    GPROF_CLI_SYMBOL_ENTRIES (&debug_dirs, &use_debuginfod),
    { NULL },
  };
  g_autoptr (GprofCliOutput) output = gprof_cli_output_new ();
  g_autoptr (GError) error = NULL;
  g_auto (GprofCliSelect) select;

  gprof_cli_select_init (&select);
  const GOptionEntry *groups[] = { gprof_cli_output_get_entries (output), select.entries, entries, NULL };
  if (!gprof_cli_parse (self, groups, 1, 1, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  if (!gprof_cli_select_check (&select, &error) || !gprof_cli_check_debug_dirs (debug_dirs, &error) ||
      !gprof_cli_output_prepare (output, NULL, &error))
    return gprof_cli_fail (error);

  const GprofSymbolOptions symbols = { (const char *const *) debug_dirs, use_debuginfod,
                                       .owns_environment = TRUE };
  symbolicate |= debug_dirs != NULL || use_debuginfod;
  g_autoptr (GprofProfile) profile = load (argv[1], &select.selection, symbolicate ? &symbols : NULL, &error);
  return profile != NULL && gprof_cli_output_write (output, profile, &error) ? 0 : gprof_cli_fail (error);
}

const GprofCommand gprof_command_convert = {
  "convert",
  "FILE -o FILE",
  N_ ("Write a profile, or part of it, in another format or with more names"),
  "  gprofctl convert profile.json -o flames.html -o profile.pb.gz\n"
  "  gprofctl convert profile.json --during Stall -o stalls.json\n"
  "  gprofctl convert profile.json --debug-dir unpacked -o named.json",
  run,
};
