/* An exporter that writes each function's own CPU time as a table for a spreadsheet. */

#include <gprof.h>

/* Returns nanoseconds by function. The entry after the last function's is the time that has no stack. */
static gint64 *
sum_cpu_time (GprofProfile *profile)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);
  guint32 n_functions = gprof_profile_get_n_functions (profile);
  gint64 *sums = g_new0 (gint64, n_functions + 1);

  for (guint32 thread = 0; thread < gprof_profile_get_n_threads (profile); thread++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (profile, thread)->samples;

      for (guint32 i = 0; i < samples->length; i++)
        {
          guint32 function = n_functions;

          if (samples->states[i] != GPROF_SAMPLE_RUNNING)
            continue;
          if (samples->stacks[i] != GPROF_NONE)
            function = gprof_profile_get_frame (profile, stacks->frames[samples->stacks[i]])->function;
          sums[function] += samples->durations[i];
        }
    }
  return sums;
}

static gboolean
write_csv (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  GCancellable *cancellable = gprof_export_get_cancellable (job);
  guint32 n_functions = gprof_profile_get_n_functions (profile);
  g_autofree gint64 *sums = sum_cpu_time (profile);

  if (gprof_export_get_boolean (job, "header") &&
      !g_output_stream_printf (stream, NULL, cancellable, error, "function,nanoseconds\r\n"))
    return FALSE;

  for (guint32 i = 0; i <= n_functions; i++)
    {
      if (sums[i] == 0)
        continue;

      g_autoptr (GString) name =
          g_string_new (i < n_functions ? gprof_profile_get_function (profile, i)->name : "[unsampled]");
      g_string_replace (name, "\"", "\"\"", 0);
      /* A spreadsheet would run a name that looks like a formula. */
      if (strspn (name->str, "=+-@\t\r") > 0)
        g_string_prepend_c (name, '\'');
      if (!g_output_stream_printf (stream, NULL, cancellable, error, "\"%s\",%" G_GINT64_FORMAT "\r\n",
                                   name->str, sums[i]))
        return FALSE;
      gprof_export_set_progress (job, i / (n_functions + 1.0));
    }
  return TRUE;
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "header", GPROF_OPTION_BOOLEAN, "true", NULL, "Begin with a row that names the columns" },
    { NULL },
  };
  static const GprofExporterInfo info = {
    .size = sizeof info,
    .name = "csv",
    .title = "CPU time by function",
    .suffix = ".csv",
    .options = options,
    .write = write_csv,
    .minor_version = GPROF_MINOR_VERSION,
  };

  return &info;
}
