#include "gprof-cli.h"

#include "gather/analysis/gprof-report-private.h"
#include "gprof-cli-progress.h"

char *
gprof_cli_escape (const char *text)
{
  return gprof_private_escape (text);
}

void
gprof_cli_say (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *escaped = gprof_cli_escape (message);
  gprof_cli_clear_progress ();
  g_printerr ("gprofctl: %s\n", escaped);
}

int
gprof_cli_fail (const GError *error)
{
  gprof_cli_say ("%s", error->message);
  return error->domain == G_OPTION_ERROR || g_error_matches (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION)
             ? GPROF_CLI_EXIT_USAGE
             : GPROF_CLI_EXIT_FAILURE;
}

gboolean
gprof_cli_parse (const GprofCommand *command, const GOptionEntry *const *groups, int min_operands,
                 int max_operands, int *argc, char ***argv)
{
  g_autofree char *program = g_strconcat ("gprofctl ", command->name, NULL);
  g_autofree char *examples = g_strdup_printf ("%s\n%s\n", _ ("Examples:"), command->examples);
  g_autoptr (GOptionContext) context = g_option_context_new (command->arguments);
  g_autoptr (GError) error = NULL;

  g_set_prgname (program);
  g_option_context_set_summary (context, _ (command->summary));
  g_option_context_set_description (context, examples);
  for (; groups != NULL && *groups != NULL; groups++)
    g_option_context_add_main_entries (context, *groups, GETTEXT_PACKAGE);

  if (!g_option_context_parse (context, argc, argv, &error))
    {
      gprof_cli_say (_ ("%s. See “%s --help”."), error->message, program);
      return FALSE;
    }

  /* GOption leaves the separator in when an operand after it looks like an option. */
  for (int i = 1; i < *argc; i++)
    if (g_str_equal ((*argv)[i], "--"))
      {
        memmove (*argv + i, *argv + i + 1, (*argc - i) * sizeof (char *));
        --*argc;
        break;
      }

  if (*argc - 1 >= min_operands && *argc - 1 <= max_operands)
    return TRUE;
  gprof_cli_say (_ ("Usage: %s %s"), program, command->arguments ?: "");
  return FALSE;
}
