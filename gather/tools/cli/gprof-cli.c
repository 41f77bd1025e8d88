/* Parses a command's options, and prints its help and its errors. */

#include "gprof-cli.h"

#include "gather/report/gprof-report-private.h"
#include "gprof-cli-progress.h"

char *
gprof_cli_escape (const char *text)
{
  return gprof_escape_text (text, "");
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

void
gprof_cli_keep_result (GObject *source, GAsyncResult *result, gpointer slot)
{
  *(GAsyncResult **) slot = g_object_ref (result);
}

/* For the first long option in ARGV that none of GROUPS has. */
static void
suggest_option (const GOptionEntry *const *groups, char **argv, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  g_ptr_array_add (names, g_strdup ("--help"));
  for (; groups != NULL && *groups != NULL; groups++)
    for (const GOptionEntry *entry = *groups; entry->long_name != NULL; entry++)
      g_ptr_array_add (names, g_strconcat ("--", entry->long_name, NULL));

  for (; *argv != NULL && !g_str_equal (*argv, "--"); argv++)
    {
      g_autofree char *typed = g_strndup (*argv, strcspn (*argv, "="));

      if (g_str_has_prefix (typed, "--") && !g_strv_contains ((const char *const *) names->pdata, typed))
        {
          gprof_cli_add_suggestion (error, typed, (const char *const *) names->pdata);
          return;
        }
    }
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
  for (guint i = 0; groups != NULL && groups[i] != NULL; i++)
    g_option_context_add_main_entries (context, groups[i], GETTEXT_PACKAGE);

  if (!g_option_context_parse (context, argc, argv, &error))
    {
      if (g_error_matches (error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        suggest_option (groups, *argv, &error);
      gprof_cli_say ("%s", error->message);
      gprof_cli_say (_ ("See “%s --help”."), program);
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
