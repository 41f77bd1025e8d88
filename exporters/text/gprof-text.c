/* The exporter that writes the text report. */

#include <glib/gi18n-lib.h>
#include <gprof.h>

static gboolean
write_text (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  gint64 rows = gprof_export_get_integer (job, "rows");

  if (rows < 0)
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                           _ ("The option “rows” cannot be negative"));
      return FALSE;
    }
  return gprof_profile_write_report (profile, MIN (rows, G_MAXINT), stream,
                                     gprof_export_get_cancellable (job), error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "rows", GPROF_OPTION_INTEGER, "8", NULL, N_ ("The most rows in each table, or 0 for all") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info, "text",     N_ ("Report in plain text"), ".txt", GETTEXT_PACKAGE,
    options,     write_text, GPROF_MINOR_VERSION,
  };

  return &info;
}
