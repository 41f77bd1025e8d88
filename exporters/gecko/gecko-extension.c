/* The top-level key "gprof": what the viewer's layout has no place for, or holds only roughly. */

#include "gecko.h"

static void
put_process (GprofWriter *out, const GprofProcess *process)
{
  put_json (out, NULL, "{");
  put_text (out, "id", process->id);
  put_text (out, "name", process->name);
  put_text (out, "commandLine", process->command_line);
  put_integer (out, "pid", process->pid);
  put_integer (out, "parentPid", process->parent_pid);
  put_time (out, "start", process->start);
  put_time (out, "end", process->end);
  put_integer (out, "ending", process->ending);
  put_integer (out, "endingCode", process->ending_code);
  put_unsigned (out, "ticks", process->n_ticks);
  put_unsigned (out, "tickTotalNs", process->tick_cost_total);
  put_unsigned (out, "tickMinNs", process->tick_cost_min);
  put_unsigned (out, "tickMaxNs", process->tick_cost_max);
  end_object (out);
}

static void
put_series (GprofWriter *out, const GprofSeries *series)
{
  put_json (out, NULL, "{");
  put_text (out, "name", series->name);
  put_index (out, "process", series->process);
  put_integer (out, "unit", series->unit);
  put_boolean (out, "isHistory", series->is_history);
  PUT_ARRAY (out, "time", i, series->length)
    put_time (out, NULL, series->times[i]);
  PUT_ARRAY (out, "value", i, series->length)
    put_number (out, NULL, series->values[i]);
  end_table (out, series->length);
}

static void
put_note (GprofWriter *out, const GprofNote *note)
{
  put_json (out, NULL, "{");
  put_integer (out, "kind", note->kind);
  put_index (out, "process", note->process);
  put_text (out, "key", note->key);
  put_text (out, "text", note->text);
  put_unsigned (out, "count", note->count);
  put_unsigned (out, "bytes", note->bytes);
  end_object (out);
}

void
gecko_put_extension (Gecko *self, GeckoStrings *strings)
{
  GprofWriter *out = self->out;

  put_json (out, "gprof", "{");
  put_integer (out, "version", GECKO_EXTENSION_VERSION);
  put_integer (out, "minorVersion", GPROF_MINOR_VERSION);
  put_exact (out, "originRealNs", self->info->origin_real, 0);
  put_exact (out, "originMonotonicNs", self->info->origin_monotonic, 0);
  put_text (out, "clockId", self->info->clock_id);
  put_time (out, "start", self->info->start);
  put_time (out, "end", self->info->end);
  PUT_ARRAY (out, "processes", i, gprof_profile_get_n_processes (self->profile))
    put_process (out, gprof_profile_get_process (self->profile, i));
  PUT_ARRAY (out, "series", i, gprof_profile_get_n_series (self->profile))
    put_series (out, gprof_profile_get_series (self->profile, i));
  PUT_ARRAY (out, "notes", i, gprof_profile_get_n_notes (self->profile))
    put_note (out, gprof_profile_get_note (self->profile, i));
  gecko_put_heaps (self, strings);
  end_object (out);
}
