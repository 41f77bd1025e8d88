/* Reads the profile that an operand names. */

#include "gprof-cli-input.h"

#include <gio/gunixinputstream.h>
#include <unistd.h>

#include "gather/export/gprof-sink-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-cli-progress.h"

GprofProfile *
gprof_cli_read_profile (const char *operand, GError **error)
{
  if (!g_str_equal (operand, "-"))
    {
      g_autoptr (GFile) file = gprof_local_file_new (operand);

      return gprof_read_profile (file, gprof_cli_get_monitor (), error);
    }

  g_autoptr (GInputStream) stream = g_unix_input_stream_new (STDIN_FILENO, FALSE);
  GprofProfile *profile = gprof_read_profile_from_stream (stream, gprof_cli_get_monitor (), error);
  if (profile == NULL)
    g_prefix_error_literal (error, _ ("Cannot read standard input: "));
  return profile;
}

GprofProfile *
gprof_cli_read_profile_to_rewrite (const char *operand, GError **error)
{
  GprofProfile *profile = gprof_cli_read_profile (operand, error);

  if (profile != NULL && gprof_read_skipped_sources (profile))
    gprof_cli_say (
        _ ("The source text in %s is not carried over; -O sources=true embeds this machine’s files"),
        operand);
  return profile;
}

gboolean
gprof_cli_check_debug_dirs (char **folders, GError **error)
{
  for (; folders != NULL && *folders != NULL; folders++)
    if (!g_file_test (*folders, G_FILE_TEST_IS_DIR))
      {
        g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("--debug-dir: “%s” is not a folder"),
                     *folders);
        return FALSE;
      }
  return TRUE;
}
