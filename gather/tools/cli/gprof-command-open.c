/* gprofctl open: shows a profile in a viewer. */

#include "gprof-cli-open.h"

#include "gather/export/gprof-sink-private.h"
#include "gprof-cli-serve.h"
#include "gprof-commands.h"

#define DEFAULT_TIMEOUT_SECONDS 300
#define MAX_TIMEOUT_SECONDS 86400
#define HEAD_SIZE 512

typedef struct
{
  /* Both NULL for a viewer that reads the file itself. */
  const char *origin;
  const char *path_before_url;
  gboolean is_browser;
} Viewer;

static const Viewer firefox_profiler = { "https://profiler.firefox.com", "/from-url/", TRUE };
static const Viewer speedscope = { "https://www.speedscope.app", "/#profileURL=", TRUE };
static const Viewer browser = { NULL, NULL, TRUE };
static const Viewer desktop_application = { NULL, NULL, FALSE };

/* Reads the file's first bytes, uncompressed, into HEAD, which is zeroed and keeps its last NUL. */
static gboolean
read_head (GFile *file, char head[HEAD_SIZE], gboolean *is_compressed, GError **error)
{
  g_autoptr (GFileInputStream) input = g_file_read (file, NULL, error);

  if (input == NULL ||
      !g_input_stream_read_all (G_INPUT_STREAM (input), head, HEAD_SIZE - 1, NULL, NULL, error))
    return FALSE;
  *is_compressed = g_str_has_prefix (head, "\x1f\x8b");
  if (!*is_compressed)
    return TRUE;

  g_autoptr (GZlibDecompressor) gunzip = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP);
  g_autoptr (GInputStream) plain =
      g_converter_input_stream_new (G_INPUT_STREAM (input), G_CONVERTER (gunzip));
  memset (head, 0, HEAD_SIZE);
  return g_seekable_seek (G_SEEKABLE (input), 0, G_SEEK_SET, NULL, error) &&
         g_input_stream_read_all (plain, head, HEAD_SIZE - 1, NULL, NULL, error);
}

/* By content where that tells, since -e writes any format under any name. */
static const Viewer *
choose_viewer (const char *path, const char *head)
{
  const char *text = head + (g_str_has_prefix (head, "\xef\xbb\xbf") ? 3 : 0);

  text += strspn (text, " \t\r\n");
  if (g_str_has_suffix (path, ".folded") || g_str_has_suffix (path, ".folded.gz"))
    return &speedscope;
  if (*text == '{')
    return strstr (text, "\"traceEvents\"") != NULL ? &speedscope : &firefox_profiler;
  /* Ours begin with the empty string that every pprof string table has. */
  if (g_str_equal (head, "\x32") || g_str_has_suffix (path, ".pb") || g_str_has_suffix (path, ".pb.gz"))
    return &speedscope;
  if (g_str_has_prefix (text, "<!DOCTYPE html>"))
    return &browser;
  if (g_str_has_prefix (head, "\x5e\x97\xca\xfd") || g_str_has_suffix (path, ".txt"))
    return &desktop_application;
  return NULL;
}

/* BROWSER lists commands, separated by colons, in which %s stands for the address. */
static gboolean
launch_named_browser (const char *commands, const char *address, GError **error)
{
  g_auto (GStrv) candidates = g_strsplit (commands, ":", -1);
  g_autofree char *quoted = g_shell_quote (address);

  for (guint i = 0;; i++)
    {
      g_autoptr (GString) line = g_string_new (candidates[i]);

      if (g_string_replace (line, "%s", quoted, 0) == 0)
        g_string_append_printf (line, " %s", quoted);
      if (candidates[i + 1] == NULL)
        return g_spawn_command_line_async (line->str, error);
      if (g_spawn_command_line_async (line->str, NULL))
        return TRUE;
    }
}

static gboolean
launch (const Viewer *viewer, const char *address, GError **error)
{
  const char *commands = g_getenv ("BROWSER");

  if (viewer->is_browser && commands != NULL && *commands != '\0')
    return launch_named_browser (commands, address, error);
  return g_app_info_launch_default_for_uri (address, NULL, error);
}

static gboolean
serve_to_viewer (GFile *file, const Viewer *viewer, guint timeout_seconds, GError **error)
{
  g_autoptr (GprofFileServer) server = gprof_file_server_new (file, viewer->origin, error);
  g_autoptr (GError) launch_error = NULL;

  if (server == NULL)
    return FALSE;

  g_autofree char *url = g_uri_escape_string (gprof_file_server_get_url (server), NULL, FALSE);
  g_autofree char *address = g_strconcat (viewer->origin, viewer->path_before_url, url, NULL);
  gprof_cli_say (_ ("Opening %s"), address);
  gprof_cli_say (_ ("If the page cannot fetch the profile, drop %s onto it."), g_file_peek_path (file));
  if (!launch (viewer, address, &launch_error))
    gprof_cli_say (_ ("No browser could be started, so open that address yourself. %s"),
                   launch_error->message);

  if (gprof_file_server_run (server, timeout_seconds * 1000))
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, _ ("No viewer fetched %s within %u s"),
               g_file_peek_path (file), timeout_seconds);
  return FALSE;
}

static gboolean
open_in_viewer (const char *path, guint timeout_seconds, GError **error)
{
  g_autoptr (GFile) file = gprof_local_file_new (path);
  GFileType type = g_file_query_file_type (file, G_FILE_QUERY_INFO_NONE, NULL);
  char head[HEAD_SIZE] = "";
  gboolean is_compressed;

  if (type != G_FILE_TYPE_REGULAR && type != G_FILE_TYPE_UNKNOWN)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE, _ ("%s is not a regular file"), path);
      return FALSE;
    }
  if (!read_head (file, head, &is_compressed, error))
    return FALSE;

  const Viewer *viewer = choose_viewer (path, head);
  if (viewer == NULL)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE,
                   _ ("%s is in no format that has a known viewer"), path);
      return FALSE;
    }
  if (viewer->origin != NULL)
    return serve_to_viewer (file, viewer, timeout_seconds, error);
  if (is_compressed)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_FAILED,
                   _ ("The viewer for %s cannot read it until you gunzip it"), path);
      return FALSE;
    }

  g_autofree char *address = g_file_get_uri (file);
  gprof_cli_say (_ ("Opening %s"), address);
  return launch (viewer, address, error);
}

gboolean
gprof_cli_open_in_viewer (const char *path, GError **error)
{
  return open_in_viewer (path, DEFAULT_TIMEOUT_SECONDS, error);
}

static int
run_open (const GprofCommand *self, int argc, char **argv)
{
  int timeout = DEFAULT_TIMEOUT_SECONDS;
  const GOptionEntry entries[] = {
    { "timeout", 0, 0, G_OPTION_ARG_INT, &timeout, N_ ("How long to wait for the viewer (default: 300)"),
      N_ ("SECONDS") },
    { NULL },
  };
  g_autoptr (GError) error = NULL;

  if (!gprof_cli_parse (self, (const GOptionEntry *[]){ entries, NULL }, 1, 1, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;
  if (timeout < 1 || timeout > MAX_TIMEOUT_SECONDS)
    {
      gprof_cli_say (_ ("--timeout must be from 1 to %d seconds"), MAX_TIMEOUT_SECONDS);
      return GPROF_CLI_EXIT_USAGE;
    }
  return open_in_viewer (argv[1], timeout, &error) ? 0 : gprof_cli_fail (error);
}

const GprofCommand gprof_command_open = {
  "open",
  "FILE",
  N_ ("Show a profile in the viewer that fits its format"),
  "  gprofctl open profile.json\n"
  "  BROWSER=firefox gprofctl open profile.pb.gz",
  run_open,
};
