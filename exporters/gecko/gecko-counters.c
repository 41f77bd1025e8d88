/* Counters and the profiler's overhead: the two things that the viewer hangs on a process. */

#include "gecko.h"

/* The viewer adds up differences from the start of what it shows, and takes the first for zero. So readings
 * begin with the one in force at the profile's start, after a row of zero, and the graph has real levels. */
static GprofSeries
skip_earlier_readings (GprofSeries series, gint64 start)
{
  for (; series.length > 1 && series.times[1] <= start; series.length--)
    {
      series.times++;
      series.values++;
    }
  return series;
}

static void
put_row_time (Gecko *self, const GprofSeries *series, guint32 row)
{
  put_time (self->out, NULL, MAX (series->times[row > 0 ? row - 1 : 0], self->info->start));
}

static double
row_count (const GprofSeries *series, guint32 row)
{
  double difference = row == 0 ? 0 : series->values[row - 1] - (row > 1 ? series->values[row - 2] : 0);

  return CLAMP (difference, -G_MAXDOUBLE, G_MAXDOUBLE);
}

static void
put_owner (Gecko *self, guint32 process)
{
  gecko_put_id (self->out, "pid", self->processes[process].pid, TRUE);
  put_index (self->out, "mainThreadIndex", self->processes[process].main_thread);
}

static void
put_display (GprofWriter *out, const char *name, GprofUnit unit)
{
  gboolean is_bytes = unit == GPROF_UNIT_BYTES;

  put_json (out, "display", "{\"graphType\":\"line-accumulated\",\"markerSchemaLocation\":null");
  put_text (out, "unit", is_bytes ? "bytes" : "");
  put_text (out, "color", is_bytes ? "orange" : "teal");
  put_integer (out, "sortWeight", is_bytes ? 20 : 50);
  put_text (out, "label", name);
  put_json (out, "tooltipRows", "[{\"type\":\"value\",\"source\":\"accumulated\"");
  put_json (out, "format", is_bytes ? "{\"unit\":\"bytes\"}" : "{\"unit\":\"number\"}");
  put_text (out, "label", name);
  gprof_write (out, "}]}");
}

void
gecko_put_counter (Gecko *self, const GprofSeries *whole)
{
  GprofWriter *out = self->out;
  const GprofSeries shown = skip_earlier_readings (*whole, self->info->start);
  const GprofSeries *series = &shown;
  guint32 n_rows = series->length + 1;

  /* The viewer can draw neither of these. */
  if (series->length == 0 || self->processes[series->process].main_thread == GPROF_NONE)
    return;

  /* The viewer's own unit "percent" is for fractions of CPU time. */
  g_autofree char *label = g_strconcat (series->name, series->unit == GPROF_UNIT_PERCENT ? " (%)" : "",
                                        series->is_history ? " (history)" : "", NULL);
  put_json (out, NULL, "{");
  put_text (out, "name", series->name);
  put_text (out, "category", series->unit == GPROF_UNIT_BYTES ? "Memory" : "Counter");
  put_text (out, "description", label);
  put_json (out, "samples", "{");
  if (self->is_raw)
    {
      put_json (out, "schema", "{\"time\":0,\"count\":1}");
      PUT_ARRAY (out, "data", i, n_rows)
        {
          put_json (out, NULL, "[");
          put_row_time (self, series, i);
          put_number (out, NULL, row_count (series, i));
          end_array (out);
        }
      end_object (out);
    }
  else
    {
      PUT_ARRAY (out, "time", i, n_rows)
        put_row_time (self, series, i);
      PUT_ARRAY (out, "count", i, n_rows)
        put_number (out, NULL, row_count (series, i));
      end_table (out, n_rows);
      put_owner (self, series->process);
      put_display (out, label, series->unit);
    }
  end_object (out);
}

static void
put_statistic (GprofWriter *out, const char *name, double min, double mean, double max)
{
  const char *const prefixes[] = { "min", "mean", "max" };
  const double nanoseconds[] = { min, mean, max };

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    {
      g_autofree char *key = g_strconcat (prefixes[i], name, NULL);

      put_number (out, key, nanoseconds[i] / 1000);
    }
}

void
gecko_put_overhead (Gecko *self, const char *key, guint32 index)
{
  const GprofProcess *process = gprof_profile_get_process (self->profile, index);
  GprofWriter *out = self->out;
  double duration = (double) process->end - process->start;

  if (process->n_ticks == 0 || duration <= 0 || self->processes[index].main_thread == GPROF_NONE)
    return;

  double mean = (double) process->tick_cost_total / process->n_ticks;
  put_json (out, key, "{");
  if (!self->is_raw)
    put_owner (self, index);
  put_json (out, "samples",
            self->is_raw ? "{\"schema\":{\"time\":0,\"locking\":1,\"expiredMarkerCleaning\":2,\"counters\":3,"
                           "\"threads\":4},\"data\":[]}"
                         : "{\"time\":[],\"locking\":[],\"expiredMarkerCleaning\":[],\"counters\":[],"
                           "\"threads\":[],\"length\":0}");
  put_json (out, "statistics", "{");
  put_statistic (out, "Overhead", process->tick_cost_min, mean, process->tick_cost_max);
  put_statistic (out, "Thread", process->tick_cost_min, mean, process->tick_cost_max);
  put_statistic (out, "Interval", self->interval, self->interval, self->interval);
  /* Steps of Firefox's sampler that a tick does not have. */
  put_statistic (out, "Cleaning", 0, 0, 0);
  put_statistic (out, "Counter", 0, 0, 0);
  put_statistic (out, "Lockings", 0, 0, 0);
  put_number (out, "samplingCount", process->n_ticks);
  put_number (out, "overheadDurations", process->tick_cost_total / 1000.0);
  put_number (out, "profiledDuration", duration / 1000);
  put_number (out, "overheadPercentage", process->tick_cost_total / duration);
  gprof_write (out, "}}");
}
