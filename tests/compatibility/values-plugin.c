/* An exporter that writes the unit of the first series. The build chooses its NAME, SIZE and MINOR_VERSION.
 */

#include <gprof.h>

static gboolean
write_unit (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  return g_output_stream_printf (stream, NULL, NULL, error, "%d",
                                 gprof_profile_get_series (profile, 0)->unit);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterInfo info = {
    SIZE, NAME, "Unit", ".unit", NULL, NULL, write_unit, MINOR_VERSION
  };

  return &info;
}
