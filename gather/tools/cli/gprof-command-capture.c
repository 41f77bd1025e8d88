/* gprofctl capture: saves a running application's recording. */

#include "gather/export/gprof-plugins-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-cli-capture.h"
#include "gprof-cli-output.h"
#include "gprof-commands.h"

#define EXIT_INTERRUPTED (128 + SIGINT)

/* Several outputs are made from one capture, so that they show the same time. */
static gboolean
convert (GprofCliOutput *output, GInputStream *exported, GError **error)
{
  g_autoptr (GprofProfile) profile =
      gprof_read_profile_from_stream (exported, gprof_cli_get_monitor (), error);

  return profile != NULL && gprof_cli_output_write (output, profile, error);
}

static void
suggest_attaching (const char *target, GError *error)
{
  g_autofree char *folder = g_build_filename ("/proc", target, NULL);

  if (!g_ascii_string_to_unsigned (target, 10, 1, G_MAXINT32, NULL, NULL) ||
      !g_file_test (folder, G_FILE_TEST_IS_DIR))
    return;

  g_autofree char *cause = error->message;
  error->message =
      g_strdup_printf (_ ("%s. “gprofctl record -p %s” needs nothing in the process"), cause, target);
}

static gboolean
capture (const char *target, GprofCliOutput *output, GVariantDict *options, GError **error)
{
  const char *exporter = gprof_cli_output_get_only_exporter (output, options);
  g_autoptr (GprofPeer) peer = gprof_peer_find (target, error);

  if (peer == NULL)
    {
      suggest_attaching (target, *error);
      return FALSE;
    }

  g_autoptr (GInputStream) exported =
      gprof_peer_capture (peer, exporter ?: GPROF_DEFAULT_EXPORTER, options, error);
  return exported != NULL && (exporter != NULL ? gprof_cli_output_copy (output, exported, error)
                                               : convert (output, exported, error));
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GprofCliOutput) output = gprof_cli_output_new ();
  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);
  g_autofree char *last = NULL, *duration = NULL;
  g_autoptr (GError) error = NULL;
  gboolean debuginfod = FALSE;
  const GOptionEntry entries[] = {
    { "last", 0, 0, G_OPTION_ARG_STRING, &last, N_ ("Keep only this much of the end"), N_ ("TIME") },
    { "duration", 0, 0, G_OPTION_ARG_STRING, &duration,
      N_ ("Record for this long from now, starting and stopping the profiler if need be"), N_ ("TIME") },
    { "debuginfod", 0, 0, G_OPTION_ARG_NONE, &debuginfod,
      N_ ("Let the application download symbols from the servers in its DEBUGINFOD_URLS") },
    { NULL },
  };

  if (!gprof_cli_parse (self,
                        (const GOptionEntry *[]){ gprof_cli_output_get_entries (output), entries, NULL }, 1,
                        1, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;

  if (last != NULL)
    g_variant_dict_insert (options, "last", "s", last);
  if (duration != NULL)
    g_variant_dict_insert (options, "duration", "s", duration);
  g_variant_dict_insert (options, "debuginfod", "b", debuginfod);

  if (gprof_cli_output_prepare (output, "profile", &error) && capture (argv[1], output, options, &error))
    return 0;
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return gprof_cli_fail (error);
  gprof_cli_say (_ ("Interrupted; nothing was written"));
  return EXIT_INTERRUPTED;
}

const GprofCommand gprof_command_capture = {
  .name = "capture",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Save what a running application has recorded"),
  .examples = "  gprofctl capture org.example.App --last 10s --open\n"
              "  gprofctl capture 4242 --duration 5s -o stutter.json.gz -o stutter.html",
  .run = run,
};
