/* gprofctl triage: ranks the stalls of many files. */

#include "gather/export/gprof-sink-private.h"
#include "gather/tools/fleet/gprof-query-private.h"
#include "gather/tools/triage/gprof-triage-private.h"
#include "gprof-cli-input.h"
#include "gprof-cli-progress.h"
#include "gprof-cli-report.h"
#include "gprof-cli-server.h"
#include "gprof-commands.h"

/* Any other name is likely to be an input that lost its place on the command line. */
static gboolean
check_page (GFile *page, GError **error)
{
  const char *path = g_file_peek_path (page);

  if (g_str_has_suffix (path, ".html") || g_str_has_suffix (path, ".htm"))
    return gprof_sink_check_file (page, error);
  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                       _ ("-o takes a name that ends in .html; text and --json go to standard output"));
  return FALSE;
}

static gboolean
write_page (const GprofRanking *ranking, GFile *page, GError **error)
{
  g_autofree char *html = gprof_ranking_html (ranking);
  g_autoptr (GprofSink) sink = gprof_sink_new_for_file (page, GPROF_SINK_PATIENT, NULL, error);

  return sink != NULL &&
         g_output_stream_write_all (gprof_sink_get_stream (sink), html, strlen (html), NULL, NULL, error) &&
         gprof_sink_commit (sink, error);
}

static gboolean
print_ranking (GprofRanking *ranking, GFile *page, gboolean as_json, guint rows, GError **error)
{
  GprofLayout layout = gprof_cli_get_layout (stdout, rows);

  gprof_ranking_finish (ranking);
  for (guint i = 0; i < ranking->skipped->len; i++)
    gprof_cli_say (_ ("Skipped %s: %s"), g_array_index (ranking->skipped, GprofSkippedFile, i).file,
                   g_array_index (ranking->skipped, GprofSkippedFile, i).reason);
  if (ranking->tally.n_files == 0)
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE, _ ("There is no profile to rank"));
      return FALSE;
    }
  if (ranking->split->len == 1 && *g_array_index (ranking->split, GprofSlice, 0).value == '\0')
    gprof_cli_say (_ ("No file has the metadata “%s”. “gprofctl report --json” lists a file’s keys"),
                   ranking->key);
  if (page != NULL && !write_page (ranking, page, error))
    return FALSE;

  g_autofree char *text = as_json        ? gprof_ranking_json (ranking)
                          : page == NULL ? gprof_ranking_text (ranking, &layout)
                                         : NULL;
  return gprof_cli_print (stdout, text ?: "", error);
}

static GprofRanking *
ask_server (const GprofServerOptions *options, const char *key, GError **error)
{
  g_autoptr (GprofServer) server = gprof_server_new (options, error);

  return server != NULL ? gprof_query_ranking (server, key, error) : NULL;
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) debug_dirs = NULL;
  g_autofree char *key = NULL, *page_path = NULL;
  gboolean as_json = FALSE, use_debuginfod = FALSE;
  int rows = GPROF_DEFAULT_ROWS;
  g_auto (GprofServerOptions) server = { .retries = GPROF_CLI_DEFAULT_RETRIES };
  const GOptionEntry entries[] = {
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &key, N_ ("Also split each group by this metadata"), N_ ("KEY") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, N_ ("Print JSON, for scripts") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &page_path, N_ ("Write an HTML page instead of text"),
      N_ ("FILE") },
    GPROF_CLI_ROWS_ENTRY (&rows),
    GPROF_CLI_SYMBOL_ENTRIES (&debug_dirs, &use_debuginfod),
    { "from", 0, 0, G_OPTION_ARG_STRING, &server.url, N_ ("Rank what was uploaded to this server, not files"),
      "URL" },
    GPROF_CLI_SERVER_ENTRIES (&server),
    { NULL },
  };

  if (!gprof_cli_parse (self, (const GOptionEntry *[]){ entries, NULL }, 0, G_MAXINT, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  if (server.url != NULL ? argc > 1 || debug_dirs != NULL || use_debuginfod : argc < 2)
    {
      gprof_cli_say (_ ("Give either files and folders, or --from URL. Only files can be symbolicated"));
      return GPROF_CLI_EXIT_USAGE;
    }

  g_autoptr (GFile) page = page_path != NULL ? gprof_local_file_new (page_path) : NULL;
  if (!gprof_cli_check_rows (rows, &error) || !gprof_cli_check_debug_dirs (debug_dirs, &error) ||
      (page != NULL && !check_page (page, &error)))
    return gprof_cli_fail (error);

  const GprofSymbolOptions symbols = { (const char *const *) debug_dirs, use_debuginfod,
                                       .owns_environment = TRUE };
  g_autoptr (GprofRanking) ranking =
      server.url != NULL
          ? ask_server (&server, key, &error)
          : gprof_triage (argv + 1, key, debug_dirs != NULL || use_debuginfod ? &symbols : NULL,
                          gprof_cli_get_monitor ());
  return ranking != NULL && print_ranking (ranking, page, as_json, rows, &error) ? 0 : gprof_cli_fail (error);
}

const GprofCommand gprof_command_triage = {
  "triage",
  "FILE|FOLDER…",
  N_ ("Rank the stalls of many profiles by cause, and mark what is new"),
  "  gprofctl triage stalls\n"
  "  gprofctl triage stalls --by installation-id --json\n"
  "  gprofctl triage --from https://stalls.example.org/ --credentials reader.txt\n"
  "  gprofctl triage stalls --debug-dir unpacked -o stalls.html",
  run,
};
