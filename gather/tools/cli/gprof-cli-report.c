/* What the commands that print an analysis share. */

#include "gprof-cli-report.h"

#include <errno.h>
#include <unistd.h>

#include "gprof-cli-input.h"
#include "gprof-cli-progress.h"

GprofProfile *
gprof_cli_read_selected (const char *operand, const GprofSelection *selection, GError **error)
{
  g_autoptr (GprofProfile) whole = gprof_cli_read_profile (operand, error);
  GprofProfile *part = whole != NULL ? gprof_select (whole, selection, error) : NULL;

  if (whole != NULL && part == NULL)
    g_prefix_error (error, "%s: ", operand);
  return part;
}

GprofLayout
gprof_cli_get_layout (FILE *stream, guint rows)
{
  gboolean is_terminal = isatty (fileno (stream));
  const char *no_colour = g_getenv ("NO_COLOR");

  return (GprofLayout){
    .rows = rows,
    .is_translated = is_terminal,
    .has_colour = is_terminal && (no_colour == NULL || *no_colour == '\0') &&
                  g_strcmp0 (g_getenv ("TERM"), "dumb") != 0,
  };
}

gboolean
gprof_cli_check_rows (int rows, GError **error)
{
  if (rows < 0)
    g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, _ ("--rows cannot be negative"));
  return rows >= 0;
}

gboolean
gprof_cli_print (FILE *stream, const char *text, GError **error)
{
  const char *charset;
  g_autofree char *converted =
      isatty (fileno (stream)) && !g_get_console_charset (&charset)
          ? g_convert_with_fallback (text, -1, charset, "UTF-8", NULL, NULL, NULL, NULL)
          : NULL;

  gprof_cli_clear_progress ();
  if (fputs (converted ?: text, stream) != EOF && fflush (stream) == 0)
    return TRUE;

  int code = errno;
  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), _ ("Cannot write the report: %s"),
               g_strerror (code));
  return FALSE;
}

void
gprof_cli_print_summary (GprofProfile *profile)
{
  GprofLayout layout = gprof_cli_get_layout (stderr, GPROF_DEFAULT_ROWS);
  g_autofree char *text = gprof_report_summary (profile, &layout);

  gprof_cli_print (stderr, text, NULL);
}
