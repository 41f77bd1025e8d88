/* Writes the Firefox Profiler's processed format, which is also the one that we read back. */

#include "gecko.h"

/* A sample ends at its time, but the viewer draws each up to the next one, and would stretch the last
 * running sample across a long wait. So such a wait gets a row for its first interval. So does a long
 * first sample, because the viewer ignores the CPU time of a thread's first row. */
static inline gboolean
has_lead_in (const Gecko *self, const GprofSamples *samples, guint32 i)
{
  return (samples->states[i] != GPROF_SAMPLE_RUNNING || i == 0) &&
         samples->durations[i] / 2 >= self->interval &&
         (i == 0 || samples->times[i] - samples->durations[i] + self->interval >= samples->times[i - 1]);
}

static inline gint64
own_duration (const Gecko *self, const GprofSamples *samples, guint32 i)
{
  return samples->durations[i] - (has_lead_in (self, samples, i) ? self->interval : 0);
}

static inline void
put_cpu_time (GprofWriter *out, GprofSampleState state, gint64 duration)
{
  put_scaled (out, NULL, state == GPROF_SAMPLE_RUNNING ? duration : 0, 3);
}

static void
put_weight (Gecko *self, gint64 duration)
{
  if (duration % self->interval == 0)
    put_scaled (self->out, NULL, duration / self->interval, 0);
  else
    put_number (self->out, NULL, (double) duration / self->interval);
}

/* CELL writes sample i's value, and LEAD_IN that of its lead-in. */
#define PUT_SAMPLE_COLUMN(key, lead_in, cell)                                                                \
  PUT_ARRAY (out, key, i, samples->length)                                                                   \
  (has_lead_in (self, samples, i) ? (lead_in) : (void) 0, (cell))

static void
put_samples (Gecko *self, const GprofSamples *samples)
{
  GprofWriter *out = self->out;
  guint32 n_rows = samples->length;
  gboolean has_weights = FALSE, has_waits = FALSE;

  for (guint32 i = 0; i < samples->length; i++)
    {
      n_rows += has_lead_in (self, samples, i);
      has_weights |= samples->durations[i] != self->interval;
      has_waits |= samples->states[i] != GPROF_SAMPLE_RUNNING;
    }

  put_json (out, "samples", "{\"weightType\":\"samples\"");
  PUT_SAMPLE_COLUMN ("stack", put_index (out, NULL, samples->stacks[i]),
                     put_index (out, NULL, samples->stacks[i]));
  PUT_SAMPLE_COLUMN ("time", put_time (out, NULL, samples->times[i] - samples->durations[i] + self->interval),
                     put_time (out, NULL, samples->times[i]));
  PUT_SAMPLE_COLUMN ("eventDelay", put_json (out, NULL, "null"),
                     put_optional (out, NULL, samples->event_delays[i], 3));
  PUT_SAMPLE_COLUMN ("threadCPUDelta", put_cpu_time (out, samples->states[i], self->interval),
                     put_cpu_time (out, samples->states[i], own_duration (self, samples, i)));
  if (has_weights)
    PUT_SAMPLE_COLUMN ("weight", put_json (out, NULL, "1"),
                       put_weight (self, own_duration (self, samples, i)));
  else
    put_json (out, "weight", "null");
  if (has_waits || n_rows > samples->length)
    PUT_SAMPLE_COLUMN ("gprofState", put_integer (out, NULL, GECKO_STATE_LEAD_IN),
                       put_integer (out, NULL, samples->states[i]));
  else
    put_json (out, "gprofState", "null");
  end_table (out, n_rows);
}

static void
put_markers (Gecko *self, guint32 thread, GeckoStrings *strings)
{
  GprofWriter *out = self->out;
  guint32 length = gprof_profile_get_thread (self->profile, thread)->n_markers;
  const GprofMarker *marker;

  put_json (out, "markers", "{");
  PUT_MARKERS (self, "name", marker, thread)
    put_index (out, NULL, gecko_strings_add (strings, marker->name));
  PUT_MARKERS (self, "startTime", marker, thread)
    gecko_put_marker_start (self, marker);
  PUT_MARKERS (self, "endTime", marker, thread)
    gecko_put_marker_end (self, marker);
  PUT_MARKERS (self, "phase", marker, thread)
    put_index (out, NULL, marker->phase);
  PUT_MARKERS (self, "category", marker, thread)
    put_index (out, NULL, gecko_marker_category (self, marker));
  PUT_MARKERS (self, "data", marker, thread)
    gecko_put_marker_data (self, thread, marker, marker->stack, strings);
  end_table (out, length);

  PUT_MARKERS (self, "gprofUnfinishedEnds", marker, thread)
    if (marker->phase == GPROF_MARKER_UNFINISHED)
      put_time (out, NULL, marker->end);
}

static void
put_thread (Gecko *self, guint32 index, GeckoStrings *strings)
{
  GprofWriter *out = self->out;
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  const GprofProcess *process = gprof_profile_get_process (self->profile, thread->process);

  put_json (out, NULL, "{");
  gecko_put_thread_identity (self, index);
  put_boolean (out, "isMainThread", thread->is_main && self->processes[thread->process].main_thread == index);
  put_time (out, "processStartupTime", process->start);
  put_time_if (out, "processShutdownTime", gecko_knows_shutdown_time (self, process), process->end);
  put_boolean (out, "showMarkersInTimeline", thread->is_main);
  gecko_put_pauses (self, thread->process);

  put_json (out, "gprof", "{");
  put_index (out, "process", thread->process);
  put_integer (out, "tid", thread->tid);
  put_boolean (out, "isMain", thread->is_main);
  put_time (out, "end", thread->end);
  put_text (out, "unsampled", thread->unsampled);
  end_object (out);

  put_samples (self, thread->samples);
  put_markers (self, index, strings);
  gecko_put_allocations (self, index);
  end_object (out);
}

/* The viewer refuses a profile without threads. */
static void
put_placeholder_thread (GprofWriter *out)
{
  put_json (out, NULL,
            "{\"name\":\"Nothing was recorded\",\"processType\":\"default\",\"processName\":\"libgprof\","
            "\"pid\":\"0\",\"tid\":0,\"registerTime\":0,\"unregisterTime\":null,\"isMainThread\":true,"
            "\"processStartupTime\":0,\"processShutdownTime\":null,\"pausedRanges\":[],\"gprof\":null,"
            "\"samples\":{\"weightType\":\"samples\",\"stack\":[],\"time\":[],\"eventDelay\":[],"
            "\"threadCPUDelta\":[],\"weight\":null,\"length\":0},\"markers\":{\"name\":[],\"startTime\":[],"
            "\"endTime\":[],\"phase\":[],\"category\":[],\"data\":[],\"length\":0}}");
}

static void
put_stacks (Gecko *self)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (self->profile);

  put_json (self->out, "stackTable", "{");
  PUT_ARRAY (self->out, "prefix", i, stacks->length)
    put_index (self->out, NULL, stacks->parents[i]);
  PUT_ARRAY (self->out, "frame", i, stacks->length)
    put_index (self->out, NULL, stacks->frames[i]);
  end_table (self->out, stacks->length);
}

static void
put_frames (Gecko *self)
{
  GprofWriter *out = self->out;
  GprofProfile *profile = self->profile;
  guint32 length = gprof_profile_get_n_frames (profile);

  put_json (out, "frameTable", "{");
  PUT_ARRAY (out, "address", i, length)
    {
      guint64 address = gprof_profile_get_frame (profile, i)->address;

      if (address != GPROF_NO_ADDRESS)
        put_unsigned (out, NULL, address);
      else
        put_integer (out, NULL, -1);
    }
  PUT_ARRAY (out, "inlineDepth", i, length)
    put_integer (out, NULL, gprof_profile_get_frame (profile, i)->inline_depth);
  PUT_ARRAY (out, "category", i, length)
    put_index (out, NULL, gecko_frame_category (self, i));
  PUT_ARRAY (out, "subcategory", i, length)
    put_index (out, NULL, gecko_frame_subcategory (self, i));
  PUT_ARRAY (out, "func", i, length)
    put_index (out, NULL, gprof_profile_get_frame (profile, i)->function);
  PUT_ARRAY (out, "nativeSymbol", i, length)
    put_index (out, NULL, gprof_profile_get_frame (profile, i)->symbol);
  PUT_ARRAY (out, "line", i, length)
    put_line (out, NULL, gprof_profile_get_frame (profile, i)->line);
  put_constant_column (out, "column", length, "null");
  put_constant_column (out, "innerWindowID", length, "null");
  put_constant_column (out, "originalLocation", length, "null");
  end_table (out, length);
}

static void
put_functions (Gecko *self, GeckoStrings *strings, GeckoStrings *files)
{
  GprofWriter *out = self->out;
  GprofProfile *profile = self->profile;
  guint32 length = gprof_profile_get_n_functions (profile);

  put_json (out, "funcTable", "{");
  PUT_ARRAY (out, "name", i, length)
    put_index (out, NULL, gecko_strings_add (strings, gprof_profile_get_function (profile, i)->name));
  /* Resources are numbered like libraries, and GPROF_NONE becomes -1. */
  PUT_ARRAY (out, "resource", i, length)
    put_integer (out, NULL, (gint32) gprof_profile_get_function (profile, i)->library);
  PUT_ARRAY (out, "source", i, length)
    put_index (out, NULL, gecko_strings_add (files, gprof_profile_get_function (profile, i)->file));
  PUT_ARRAY (out, "lineNumber", i, length)
    put_line (out, NULL, gprof_profile_get_function (profile, i)->line);
  PUT_ARRAY (out, "gprofKind", i, length)
    put_integer (out, NULL, gprof_profile_get_function (profile, i)->kind);
  PUT_ARRAY (out, "gprofWait", i, length)
    put_integer (out, NULL, gprof_profile_get_function (profile, i)->wait);
  PUT_ARRAY (out, "gprofSystemCall", i, length)
    put_text (out, NULL, gprof_profile_get_function (profile, i)->system_call);
  PUT_ARRAY (out, "gprofLearned", i, length)
    put_integer (out, NULL, gprof_profile_get_function (profile, i)->is_learned);
  PUT_ARRAY (out, "gprofType", i, length)
    put_text (out, NULL, gprof_profile_get_function (profile, i)->type_name);
  PUT_ARRAY (out, "isJS", i, length)
    put_boolean (out, NULL, gprof_profile_get_function (profile, i)->kind == GPROF_FUNCTION_SCRIPT);
  put_constant_column (out, "relevantForJS", length, "false");
  put_constant_column (out, "columnNumber", length, "null");
  put_constant_column (out, "originalLocation", length, "null");
  end_table (out, length);
}

static void
put_resources (Gecko *self, GeckoStrings *strings)
{
  GprofWriter *out = self->out;
  guint32 length = gprof_profile_get_n_libraries (self->profile);

  put_json (out, "resourceTable", "{");
  PUT_ARRAY (out, "lib", i, length)
    put_index (out, NULL, i);
  PUT_ARRAY (out, "name", i, length)
    put_index (out, NULL, gecko_strings_add (strings, gprof_profile_get_library (self->profile, i)->name));
  put_constant_column (out, "host", length, "null");
  put_constant_column (out, "type", length, "1");
  end_table (out, length);
}

static void
put_symbols (Gecko *self, GeckoStrings *strings)
{
  GprofWriter *out = self->out;
  GprofProfile *profile = self->profile;
  guint32 length = gprof_profile_get_n_symbols (profile);

  put_json (out, "nativeSymbols", "{");
  PUT_ARRAY (out, "libIndex", i, length)
    put_index (out, NULL, gprof_profile_get_symbol (profile, i)->library);
  PUT_ARRAY (out, "address", i, length)
    put_unsigned (out, NULL, gprof_profile_get_symbol (profile, i)->address);
  PUT_ARRAY (out, "name", i, length)
    put_index (out, NULL, gecko_strings_add (strings, gprof_profile_get_symbol (profile, i)->name));
  PUT_ARRAY (out, "functionSize", i, length)
    {
      guint64 size = gprof_profile_get_symbol (profile, i)->size;

      if (size != 0)
        put_unsigned (out, NULL, size);
      else
        put_json (out, NULL, "null");
    }
  end_table (out, length);
}

void
gecko_write_processed (Gecko *self)
{
  GprofWriter *out = self->out;
  guint32 n_threads = gprof_profile_get_n_threads (self->profile);
  g_auto (GeckoStrings) strings = gecko_strings_new ();
  g_auto (GeckoStrings) files = gecko_strings_new ();

  put_json (out, NULL, "{");
  gecko_put_meta (self);
  gecko_put_libraries (self);

  put_json (out, "threads", "[");
  for (guint32 i = 0; i < n_threads && out->error == NULL; i++)
    {
      put_thread (self, i, &strings);
      gprof_export_set_progress (self->job, (i + 1.0) / (n_threads + 1));
    }
  if (n_threads == 0)
    put_placeholder_thread (out);
  end_array (out);

  PUT_ARRAY (out, "counters", i, gprof_profile_get_n_series (self->profile))
    gecko_put_counter (self, gprof_profile_get_series (self->profile, i));
  PUT_ARRAY (out, "profilerOverhead", i, gprof_profile_get_n_processes (self->profile))
    gecko_put_overhead (self, NULL, i);
  gecko_put_extension (self, &strings);

  /* Last, since all that comes before adds to its strings. */
  put_json (out, "shared", "{");
  put_stacks (self);
  put_frames (self);
  put_functions (self, &strings, &files);
  put_resources (self, &strings);
  put_symbols (self, &strings);
  gecko_put_sources (self, &files, &strings);
  put_json (out, "sourceLocationTable", "{\"source\":[],\"line\":[],\"column\":[],\"length\":0}");
  gecko_put_strings (out, "stringArray", &strings);
  gprof_write (out, "}}");
}
