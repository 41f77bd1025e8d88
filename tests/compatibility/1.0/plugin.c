/* An exporter for 1.0. It writes a line for each thread. */

#include <gprof.h>

static gboolean
write_threads (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  gboolean is_whole = TRUE;

  for (guint32 i = 0; is_whole && i < gprof_profile_get_n_threads (profile); i++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, i);
      gint64 total = 0;

      for (guint32 sample = 0; sample < thread->samples->length; sample++)
        total += thread->samples->durations[sample];
      is_whole = g_output_stream_printf (stream, NULL, gprof_export_get_cancellable (job), error,
                                         "%s%s: %" G_GINT64_FORMAT " ns, %u markers\n",
                                         gprof_export_get_string (job, "prefix"), thread->name, total,
                                         thread->n_markers);
    }
  return is_whole;
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "prefix", GPROF_OPTION_STRING, "thread ", NULL, "What begins each line" },
    { NULL },
  };
  /* The size that the structure had, as in a plugin that was not built again. */
  static const GprofExporterInfo info = { 56, "stored", "Threads", ".stored", NULL, options, write_threads };

  return &info;
}
