/* gprofctl upload: sends the stalls of new files to a fleet's server. */

#include "gather/tools/fleet/gprof-upload-private.h"
#include "gather/tools/triage/gprof-find-files-private.h"
#include "gprof-cli-report.h"
#include "gprof-cli-server.h"
#include "gprof-commands.h"
#include "libgprof/gprof-parse-private.h"

static gboolean
parse_size (const char *option, const char *text, guint64 *size, GError **error)
{
  if (text == NULL || (gprof_private_parse_size (text, size, NULL) && *size > 0))
    return TRUE;
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("%s takes a size such as 512K, not “%s”"),
               option, text);
  return FALSE;
}

static void
skip (gpointer n_skipped, const char *path, const char *reason)
{
  gprof_cli_say (_ ("Skipped %s: %s"), path, reason);
  ++*(guint *) n_skipped;
}

static gboolean
print_rows (GPtrArray *paths, guint *n_skipped, GError **error)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (GError) problem = NULL;
      g_autoptr (GBytes) rows = gprof_upload_make_rows (paths->pdata[i], &problem);
      g_autofree char *text =
          rows != NULL ? g_strndup (g_bytes_get_data (rows, NULL), g_bytes_get_size (rows)) : NULL;

      if (text == NULL)
        skip (n_skipped, paths->pdata[i], problem->message);
      else if (!gprof_cli_print (stdout, text, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
send_files (GprofUpload upload, const GprofServerOptions *options, GPtrArray *paths, guint *n_skipped,
            GError **error)
{
  g_autoptr (GprofServer) server = gprof_server_new (options, error);
  g_autoptr (GprofSentFiles) sent = server != NULL ? gprof_sent_files_open (options->url, error) : NULL;
  guint counts[GPROF_UPLOAD_FAILED + 1] = { 0 };

  if (sent == NULL)
    return FALSE;
  upload.server = server;
  upload.sent = sent;
  for (guint i = 0; i < paths->len && counts[GPROF_UPLOAD_FULL] + counts[GPROF_UPLOAD_FAILED] == 0; i++)
    {
      g_autoptr (GError) problem = NULL;
      GprofUploadResult result = gprof_upload_file (&upload, paths->pdata[i], &problem);

      counts[result]++;
      if (result == GPROF_UPLOAD_BAD_FILE)
        skip (n_skipped, paths->pdata[i], problem->message);
      else if (result == GPROF_UPLOAD_FAILED)
        g_propagate_error (error, g_steal_pointer (&problem));
      else if (result == GPROF_UPLOAD_FULL)
        gprof_cli_say (_ ("Stopped at --max-size; the next run goes on from %s"), (char *) paths->pdata[i]);
    }
  gprof_cli_say (_ ("Files sent: %u of %u; sent before: %u"), counts[GPROF_UPLOAD_SENT], paths->len,
                 counts[GPROF_UPLOAD_SENT_BEFORE]);
  return counts[GPROF_UPLOAD_FAILED] == 0;
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_auto (GprofServerOptions) server = { .retries = GPROF_CLI_DEFAULT_RETRIES };
  GprofUpload upload = { .max_bytes = 8 << 20, .bytes_a_second = 128 << 10 };
  g_autofree char *max_size = NULL, *max_rate = NULL;
  gboolean is_dry_run = FALSE;
  guint n_skipped = 0;
  const GOptionEntry entries[] = {
    { "to", 0, 0, G_OPTION_ARG_STRING, &server.url, N_ ("The ClickHouse server, or a proxy for it"), "URL" },
    { "dry-run", 0, 0, G_OPTION_ARG_NONE, &is_dry_run, N_ ("Print the files’ rows, and send nothing") },
    { "again", 0, 0, G_OPTION_ARG_NONE, &upload.sends_again,
      N_ ("Also send the files that were sent before") },
    { "max-size", 0, 0, G_OPTION_ARG_STRING, &max_size, N_ ("The most to send in this run; 8M by default"),
      N_ ("SIZE") },
    { "max-rate", 0, 0, G_OPTION_ARG_STRING, &max_rate, N_ ("The most to send in a second; 128K by default"),
      N_ ("SIZE") },
    GPROF_CLI_SERVER_ENTRIES (&server),
    { NULL },
  };

  if (!gprof_cli_parse (self, (const GOptionEntry *[]){ entries, NULL }, 1, G_MAXINT, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  if (server.url == NULL && !is_dry_run)
    {
      gprof_cli_say (_ ("Name the server with --to URL, or see what would be sent with --dry-run"));
      return GPROF_CLI_EXIT_USAGE;
    }
  if (!parse_size ("--max-size", max_size, &upload.max_bytes, &error) ||
      !parse_size ("--max-rate", max_rate, &upload.bytes_a_second, &error))
    return gprof_cli_fail (error);

  g_autoptr (GPtrArray) paths = gprof_find_files (argv + 1, skip, &n_skipped);
  if (!(is_dry_run ? print_rows (paths, &n_skipped, &error)
                   : send_files (upload, &server, paths, &n_skipped, &error)))
    return gprof_cli_fail (error);
  return n_skipped > 0 ? GPROF_CLI_EXIT_FAILURE : 0;
}

const GprofCommand gprof_command_upload = {
  "upload",
  "FILE|FOLDER… --to URL",
  N_ ("Send the redacted stalls of new profiles to a ClickHouse server"),
  "  gprofctl upload stalls --dry-run\n"
  "  gprofctl upload stalls --to https://stalls.example.org/",
  run,
};
