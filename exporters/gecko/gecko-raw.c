/* The layout that Firefox itself writes: rows, no weights, and tables for each thread. */

#include <glib/gi18n-lib.h>

#include "gecko.h"

#define MAX_ROWS 20000000

/* Numbers the rows of one of the profile's tables that a thread uses. */
typedef struct
{
  guint32 *numbers; /* plus one, so that 0 is an unused row */
  GArray *rows;
} Subset;

typedef struct
{
  Gecko *gecko;
  Subset stacks;
  Subset frames;
  GArray *pending;
  GStringChunk *locations;
  guint32 n_threads_written;
} Raw;

static Subset
subset_new (guint32 length)
{
  return (Subset){ g_new0 (guint32, length), g_array_new (FALSE, FALSE, sizeof (guint32)) };
}

static void
subset_free (Subset *self)
{
  g_free (self->numbers);
  g_array_unref (self->rows);
}

static guint32
subset_add (Subset *self, guint32 row)
{
  if (row == GPROF_NONE)
    return GPROF_NONE;
  if (self->numbers[row] == 0)
    self->numbers[row] = g_array_append_val (self->rows, row)->len;
  return self->numbers[row] - 1;
}

static void
subset_empty (Subset *self)
{
  while (self->rows->len > 0)
    self->numbers[g_array_index (self->rows, guint32, --self->rows->len)] = 0;
}

/* Callers are numbered before their callees. */
static guint32
use_stack (Raw *self, guint32 stack)
{
  const guint32 *parents = gprof_profile_get_stacks (self->gecko->profile)->parents;

  for (guint32 next = stack; next != GPROF_NONE && self->stacks.numbers[next] == 0; next = parents[next])
    g_array_append_val (self->pending, next);
  while (self->pending->len > 0)
    subset_add (&self->stacks, g_array_index (self->pending, guint32, --self->pending->len));
  return subset_add (&self->stacks, stack);
}

static void
begin_table (GprofWriter *out, const char *key, const char *const *columns)
{
  put_json (out, key, "{\"schema\":{");
  for (int i = 0; columns[i] != NULL; i++)
    put_integer (out, columns[i], i);
  end_object (out);
}

/* Without weights, each interval needs a row. What is left over is carried on, so totals stay right. */
static void
put_samples (Raw *self, const GprofSamples *samples)
{
  GprofWriter *out = self->gecko->out;
  gint64 interval = self->gecko->interval;
  gint64 carried[GPROF_SAMPLE_IDLE + 1] = { interval / 2, interval / 2, interval / 2, interval / 2 };

  begin_table (out, "samples", (const char *[]){ "stack", "time", "eventDelay", "threadCPUDelta", NULL });
  PUT_ARRAY (out, "data", i, samples->length)
    {
      gint64 due = carried[samples->states[i]] + samples->durations[i];

      carried[samples->states[i]] = due % interval;
      for (gint64 n_later = due / interval - 1; n_later >= 0 && out->error == NULL; n_later--)
        {
          gint64 time = samples->times[i] - n_later * interval;

          put_json (out, NULL, "[");
          put_index (out, NULL, use_stack (self, samples->stacks[i]));
          put_time (out, NULL, i > 0 ? MAX (time, samples->times[i - 1]) : time);
          put_optional (out, NULL, n_later == 0 ? samples->event_delays[i] : GPROF_NONE, 3);
          put_scaled (out, NULL, samples->states[i] == GPROF_SAMPLE_RUNNING ? interval : 0, 3);
          end_array (out);
        }
    }
  end_object (out);
}

static void
put_markers (Raw *self, guint32 thread, GeckoStrings *strings)
{
  Gecko *gecko = self->gecko;
  const GprofMarker *marker;

  begin_table (gecko->out, "markers",
               (const char *[]){ "name", "startTime", "endTime", "phase", "category", "data", NULL });
  PUT_MARKERS (gecko, "data", marker, thread)
    {
      put_json (gecko->out, NULL, "[");
      put_index (gecko->out, NULL, gecko_strings_add (strings, marker->name));
      gecko_put_marker_start (gecko, marker);
      gecko_put_marker_end (gecko, marker);
      put_index (gecko->out, NULL, marker->phase);
      put_index (gecko->out, NULL, gecko_marker_category (gecko, marker));
      gecko_put_marker_data (gecko, thread, marker, use_stack (self, marker->stack), strings);
      end_array (gecko->out);
    }
  end_object (gecko->out);
}

static void
put_stacks (Raw *self)
{
  GprofWriter *out = self->gecko->out;
  const GprofStacks *stacks = gprof_profile_get_stacks (self->gecko->profile);

  begin_table (out, "stackTable", (const char *[]){ "prefix", "frame", NULL });
  PUT_ARRAY (out, "data", i, self->stacks.rows->len)
    {
      guint32 stack = g_array_index (self->stacks.rows, guint32, i);

      put_json (out, NULL, "[");
      put_index (out, NULL, subset_add (&self->stacks, stacks->parents[stack]));
      put_index (out, NULL, subset_add (&self->frames, stacks->frames[stack]));
      end_array (out);
    }
  end_object (out);
}

static const char *
locate (Raw *self, const GprofFunction *function)
{
  gboolean is_script = function->kind == GPROF_FUNCTION_SCRIPT && function->file != NULL;

  if (function->library == GPROF_NONE && !is_script)
    return function->name;

  /* The viewer tells scripts from native code by these forms. */
  g_autofree char *location =
      is_script ? g_strdup_printf ("%s (%s:%u)", function->name, function->file, function->line)
                : g_strdup_printf ("%s (in %s)", function->name,
                                   gprof_profile_get_library (self->gecko->profile, function->library)->name);
  return g_string_chunk_insert_const (self->locations, location);
}

static void
put_frames (Raw *self, GeckoStrings *strings)
{
  Gecko *gecko = self->gecko;

  begin_table (gecko->out, "frameTable",
               (const char *[]){ "location", "relevantForJS", "innerWindowID", "implementation", "line",
                                 "column", "category", "subcategory", NULL });
  PUT_ARRAY (gecko->out, "data", i, self->frames.rows->len)
    {
      guint32 index = g_array_index (self->frames.rows, guint32, i);
      const GprofFrame *frame = gprof_profile_get_frame (gecko->profile, index);
      const char *location = locate (self, gprof_profile_get_function (gecko->profile, frame->function));

      put_json (gecko->out, NULL, "[");
      put_index (gecko->out, NULL, gecko_strings_add (strings, location));
      put_json (gecko->out, NULL, "false,null,null");
      put_line (gecko->out, NULL, frame->line);
      put_json (gecko->out, NULL, "null");
      put_index (gecko->out, NULL, gecko_frame_category (gecko, index));
      put_index (gecko->out, NULL, gecko_frame_subcategory (gecko, index));
      end_array (gecko->out);
    }
  end_object (gecko->out);
}

/* INDEX is GPROF_NONE for the empty thread without which the viewer refuses a profile. */
static void
put_thread (Raw *self, guint32 index)
{
  Gecko *gecko = self->gecko;
  g_auto (GeckoStrings) strings = gecko_strings_new ();

  put_json (gecko->out, NULL, "{");
  if (index != GPROF_NONE)
    {
      gecko_put_thread_identity (gecko, index);
      put_samples (self, gprof_profile_get_thread (gecko->profile, index)->samples);
      put_markers (self, index, &strings);
      gprof_export_set_progress (gecko->job, ++self->n_threads_written /
                                                 (double) gprof_profile_get_n_threads (gecko->profile));
    }
  else
    {
      put_json (gecko->out, NULL,
                "\"name\":\"Nothing was "
                "recorded\",\"processType\":\"default\",\"processName\":\"libgprof\",\"pid\":0,"
                "\"tid\":0,\"registerTime\":0,\"unregisterTime\":null,\"markers\":{\"schema\":{\"name\":0,"
                "\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5},\"data\":[]}");
      put_samples (self, &(GprofSamples){ 0 });
    }
  put_stacks (self);
  put_frames (self, &strings);
  gecko_put_strings (gecko->out, "stringTable", &strings);
  end_object (gecko->out);

  subset_empty (&self->stacks);
  subset_empty (&self->frames);
}

/* INDEX is GPROF_NONE in a profile without processes. */
static void
put_process (Raw *self, guint32 index)
{
  Gecko *gecko = self->gecko;
  GprofWriter *out = gecko->out;

  begin_table (out, "sources",
               (const char *[]){ "id", "filename", "startLine", "startColumn", "sourceMapURL", NULL });
  put_json (out, "data", "[]}");
  if (index == GPROF_NONE)
    {
      put_json (out, "pausedRanges", "[],\"threads\":[");
      put_thread (self, GPROF_NONE);
      end_array (out);
      return;
    }

  const GeckoProcess *process = &gecko->processes[index];
  gecko_put_pauses (gecko, index);
  PUT_ARRAY (out, "threads", i, process->threads->len)
    put_thread (self, g_array_index (process->threads, guint32, i));
  PUT_ARRAY (out, "counters", i, process->series->len)
    gecko_put_counter (
        gecko, gprof_profile_get_series (gecko->profile, g_array_index (process->series, guint32, i)));
  gecko_put_overhead (gecko, "profilerOverhead", index);
}

static void
put_further_process (Raw *self, guint32 index)
{
  Gecko *gecko = self->gecko;
  const GprofProcess *process = gprof_profile_get_process (gecko->profile, index);

  /* With the first process's start time, so that all share one time base. */
  put_json (gecko->out, NULL, "{\"meta\":{");
  gecko_put_meta_basics (gecko);
  put_time_if (gecko->out, "shutdownTime", gecko_knows_shutdown_time (gecko, process), process->end);
  put_json (gecko->out, "markerSchema", "[]},\"libs\":[],\"processes\":[]");
  put_process (self, index);
  end_object (gecko->out);
}

gboolean
gecko_check_raw (Gecko *self, GError **error)
{
  double n_rows = 0;

  if (gprof_export_get_boolean (self->job, "sources"))
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                   _ ("The raw layout cannot hold source text"));
      return FALSE;
    }

  for (guint32 thread = 0; thread < gprof_profile_get_n_threads (self->profile); thread++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (self->profile, thread)->samples;

      for (guint32 i = 0; i < samples->length; i++)
        n_rows += (double) samples->durations[i] / self->interval;
    }
  if (n_rows > MAX_ROWS)
    g_set_error (
        error, GPROF_ERROR, GPROF_ERROR_LIMIT,
        _ ("The raw layout needs a row for every interval of every thread: %.0f here, and the limit is "
           "%d. Use the processed layout, or a shorter time."),
        n_rows, MAX_ROWS);
  return n_rows <= MAX_ROWS;
}

void
gecko_write_raw (Gecko *gecko)
{
  GprofProfile *profile = gecko->profile;
  guint32 first =
      gprof_profile_get_n_threads (profile) > 0 ? gprof_profile_get_thread (profile, 0)->process : GPROF_NONE;
  Raw self = {
    .gecko = gecko,
    .stacks = subset_new (gprof_profile_get_stacks (profile)->length),
    .frames = subset_new (gprof_profile_get_n_frames (profile)),
    .pending = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .locations = g_string_chunk_new (65536),
  };

  put_json (gecko->out, NULL, "{");
  gecko_put_meta (gecko);
  gecko_put_libraries (gecko);
  put_process (&self, first);
  PUT_ARRAY (gecko->out, "processes", i, gprof_profile_get_n_processes (profile))
    if (i != first && gecko->processes[i].threads->len > 0)
      put_further_process (&self, i);
  end_object (gecko->out);

  subset_free (&self.stacks);
  subset_free (&self.frames);
  g_array_unref (self.pending);
  g_string_chunk_free (self.locations);
}
