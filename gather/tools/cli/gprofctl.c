/* Chooses and runs one of gprofctl's commands. */

#include <langinfo.h>
#include <locale.h>

#include "gprof-commands.h"
#include "libgprof/gprof-paths-private.h"
#include "libgprof/recorder/gprof-shutdown.h"

const bool gprof_private_writes_no_shutdown_profile = true;

static const GprofCommand *const commands[] = {
  /* In the order of the help. */
  &gprof_command_record,
  &gprof_command_capture,
  &gprof_command_list,
  &gprof_command_status,
  &gprof_command_start,
  &gprof_command_stop,
  &gprof_command_pause,
  &gprof_command_resume,
  &gprof_command_memory,
  &gprof_command_open,
  &gprof_command_report,
  &gprof_command_diff,
  &gprof_command_triage,
  &gprof_command_upload,
  &gprof_command_convert,
  &gprof_command_combine,
  &gprof_command_exporters,
  &gprof_command_doctor,
  NULL,
};

static void
print_help (void)
{
  g_print ("%s\n\n", _ ("Usage: gprofctl COMMAND [OPTION…]"));
  for (guint i = 0; commands[i] != NULL; i++)
    g_print ("  %-10s %s\n", commands[i]->name, _ (commands[i]->summary));
  g_print ("\n%s\n", _ ("“gprofctl COMMAND --help” shows a command’s options and examples."));
}

static int
refuse_command (const char *typed)
{
  const char *names[G_N_ELEMENTS (commands)] = { NULL };
  g_autoptr (GError) error = g_error_new (G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                                          _ ("There is no command “%s”; see “gprofctl --help”"), typed);

  for (guint i = 0; commands[i] != NULL; i++)
    names[i] = commands[i]->name;
  gprof_cli_add_suggestion (&error, typed, names);
  return gprof_cli_fail (error);
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");
  /* Containers and CI often set no locale, and GLib would then refuse “µs” and print “?” for each quote. */
  if (g_str_equal (nl_langinfo (CODESET), "ANSI_X3.4-1968"))
    setlocale (LC_CTYPE, "C.UTF-8");
  gprof_private_init_i18n ();
  textdomain (GETTEXT_PACKAGE);

  if (argc == 3 && g_str_equal (argv[1], "help"))
    {
      argv[1] = argv[2];
      argv[2] = (char *) "--help";
    }
  if (argc < 2 || g_strv_contains ((const char *[]){ "--help", "-h", "help", NULL }, argv[1]))
    {
      print_help ();
      return argc < 2 ? GPROF_CLI_EXIT_USAGE : 0;
    }
  if (g_str_equal (argv[1], "--version"))
    {
      g_print ("gprofctl %s\n", PACKAGE_VERSION);
      return 0;
    }

  for (guint i = 0; commands[i] != NULL; i++)
    if (g_str_equal (argv[1], commands[i]->name))
      return commands[i]->run (commands[i], argc - 1, argv + 1);

  return refuse_command (argv[1]);
}
