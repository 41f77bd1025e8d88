/* A capture for GNOME's Sysprof. Its samples have no weight or state, so CPU time becomes one sample for
 * each interval, and waits become marks. */

#include <glib/gi18n-lib.h>

#include "gprof-capture-stream.h"
#include "gprof-heap-facts.h"

#define ANY_CPU (-1)
/* These keep a frame under the format's 64 KiB. */
#define MAX_DEPTH 8000
#define MAX_ALLOCATION_DEPTH 4095
#define MAX_TEXT_SIZE 8192
/* A capture may have this many samples, or four for each of the profile's if that is more. */
#define SAMPLE_ALLOWANCE 2000000

#define MEMBER_SIZE(type, member) sizeof ((type *) NULL)->member

typedef struct
{
  GprofCaptureStream capture;
  GprofProfile *profile;
  const GprofProfileInfo *info;
  GprofNames names;
  GprofCallTree calls;
  gint64 period;
  GprofTally written; /* each node's CPU time so far in this thread */
  SysprofCaptureAddress *function_addresses;
  SysprofCaptureAddress path[MAX_DEPTH + 1];
} Sysprof;

/* TEXT made printable, and shortened in the middle to fit SIZE bytes with its NUL. The library would cut it
 * inside a character, and lose the end that tells two functions apart. */
static char *
fit (const char *text, gsize size)
{
  g_autofree char *printable = gprof_escape_text (text, "");
  gsize length = strlen (printable);

  if (length < size)
    return g_steal_pointer (&printable);

  gsize half = (size - sizeof "…") / 2;
  const char *head_end = g_utf8_find_prev_char (printable, printable + half + 1);
  const char *tail = g_utf8_find_next_char (printable + length - half - 1, NULL);
  return g_strdup_printf ("%.*s…%s", (int) (head_end - printable), printable, tail);
}

static gboolean
has_failed (const Sysprof *self)
{
  return self->capture.out->error != NULL;
}

/* Names go into the capture as those of generated code do, so Sysprof needs none of the program's files. */
static SysprofCaptureAddress
add_name (Sysprof *self, const char *name)
{
  g_autofree char *fitted = fit (name, MAX_TEXT_SIZE);
  SysprofCaptureAddress address = sysprof_capture_writer_add_jitmap (self->capture.writer, fitted);

  gprof_capture_stream_added (&self->capture, address != 0);
  return address;
}

/* A capture has no other place for a script's file. */
static SysprofCaptureAddress
add_function (Sysprof *self, guint32 index)
{
  const GprofFunction *function = index < gprof_profile_get_n_functions (self->profile)
                                      ? gprof_profile_get_function (self->profile, index)
                                      : NULL;

  if (function == NULL || function->kind != GPROF_FUNCTION_SCRIPT || function->file == NULL)
    return add_name (self, self->names.functions[index]);

  g_autofree char *name =
      g_strdup_printf ("%s (%s:%u)", self->names.functions[index], function->file, function->line);
  return add_name (self, name);
}

static void
add_mark (Sysprof *self, gint32 pid, gint64 start, gint64 end, const char *group, const char *name,
          const char *message)
{
  g_autofree char *fitted_group = fit (group, MEMBER_SIZE (SysprofCaptureMark, group));
  g_autofree char *fitted_name = fit (name, MEMBER_SIZE (SysprofCaptureMark, name));
  g_autofree char *fitted_message = fit (message, MAX_TEXT_SIZE);

  gprof_capture_stream_added (
      &self->capture,
      sysprof_capture_writer_add_mark (self->capture.writer, self->info->origin_monotonic + start, ANY_CPU,
                                       pid, end - start, fitted_group, fitted_name, fitted_message));
}

static void
add_log (Sysprof *self, GLogLevelFlags level, const char *message)
{
  g_autofree char *fitted = fit (message, MAX_TEXT_SIZE);

  gprof_capture_stream_added (&self->capture,
                              sysprof_capture_writer_add_log (self->capture.writer, self->capture.start_time,
                                                              ANY_CPU, -1, level, "libgprof", fitted));
}

/* Fills the path from the leaf outwards, and returns its length. */
static guint
trace_path (Sysprof *self, guint32 node)
{
  guint depth = 0;

  for (; node != GPROF_NONE && depth < MAX_DEPTH; node = gprof_tree_get (&self->calls.tree, node).parent)
    {
      guint32 function = gprof_tree_get (&self->calls.tree, node).key;

      if (self->function_addresses[function] == 0)
        self->function_addresses[function] = add_function (self, function);
      self->path[depth++] = self->function_addresses[function];
    }
  return depth;
}

/* What rounding leaves over is carried to the stack's next sample, so no total is off by a whole period. */
static void
add_running (Sysprof *self, guint32 index, SysprofCaptureAddress thread_address, guint32 sample)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  guint32 node = gprof_call_tree_find (&self->calls, thread->samples->stacks[sample]);
  gint64 duration = thread->samples->durations[sample];
  gint64 n_before = gprof_round_to_units (self->written.sums[node], self->period);

  gprof_tally_add (&self->written, node, duration);

  gint64 count = gprof_round_to_units (self->written.sums[node], self->period) - n_before;
  guint depth = trace_path (self, node);
  self->path[depth++] = thread_address;
  for (gint64 i = count - 1; i >= 0 && !has_failed (self); i--)
    {
      gint64 time = self->info->origin_monotonic + thread->samples->times[sample] - duration / count * i;

      gprof_capture_stream_added (
          &self->capture, sysprof_capture_writer_add_sample (self->capture.writer, time, ANY_CPU,
                                                             self->names.pids[thread->process],
                                                             self->names.tids[index], self->path, depth));
    }
}

static void
add_wait (Sysprof *self, guint32 index, guint32 sample)
{
  static const char *const groups[] = {
    [GPROF_SAMPLE_RUNNABLE] = "Waiting for a CPU",
    [GPROF_SAMPLE_BLOCKED] = "Blocked",
    [GPROF_SAMPLE_IDLE] = "Idle",
  };
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  const GprofSamples *samples = thread->samples;
  g_autofree char *stack = gprof_names_describe_stack (&self->names, self->profile, samples->stacks[sample]);

  add_mark (self, self->names.pids[thread->process], samples->times[sample] - samples->durations[sample],
            samples->times[sample], groups[samples->states[sample]], self->names.threads[index], stack);
}

static void
add_marker (Sysprof *self, guint32 index, const GprofMarker *marker)
{
  g_autofree char *payload = gprof_describe_payload (self->profile, marker);
  g_autofree char *stack = gprof_names_describe_stack (&self->names, self->profile, marker->stack);
  g_autofree char *message =
      g_strconcat (payload, *payload != '\0' ? ", " : "", "thread: ", self->names.threads[index],
                   *stack != '\0' ? ", stack: " : "", stack, NULL);

  add_mark (self, self->names.pids[gprof_profile_get_thread (self->profile, index)->process], marker->start,
            marker->end, marker->category, marker->name, message);
}

static void
add_thread (Sysprof *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  /* Sysprof's call graph knows only processes, so the thread is each stack's root. */
  g_autofree char *root = g_strconcat ("Thread ", self->names.threads[index], NULL);
  SysprofCaptureAddress address = add_name (self, root);

  if (thread->unsampled != NULL)
    {
      g_autofree char *message = g_strdup_printf ("%s is unsampled: %s", root, thread->unsampled);
      add_log (self, G_LOG_LEVEL_WARNING, message);
    }
  for (guint32 i = 0; i < thread->samples->length && !has_failed (self); i++)
    if (thread->samples->states[i] == GPROF_SAMPLE_RUNNING)
      add_running (self, index, address, i);
    else
      add_wait (self, index, i);
  gprof_tally_empty (&self->written);

  for (guint32 i = 0; i < thread->n_markers && !has_failed (self); i++)
    add_marker (self, index, gprof_profile_get_marker (self->profile, index, i));
}

/* A weight of 0 frees the block. */
static void
add_allocation (Sysprof *self, gint32 pid, const GprofHeapBlock *block)
{
  guint depth = block->weight > 0 ? trace_path (self, gprof_call_tree_find (&self->calls, block->stack)) : 0;

  gprof_capture_stream_added (
      &self->capture,
      sysprof_capture_writer_add_allocation_copy (
          self->capture.writer,
          self->info->origin_monotonic + gprof_clamp_to_profile (self->info, block->time), ANY_CPU, pid,
          block->tid, block->address, block->weight, self->path, MIN (depth, MAX_ALLOCATION_DEPTH)));
}

/* Sysprof adds up sizes, so each sample has its weight for one. */
static void
add_heap (Sysprof *self, guint32 index)
{
  const GprofHeap *heap = gprof_profile_get_heap (self->profile, index);
  gint32 pid = self->names.pids[heap->process];
  g_autoptr (GArray) freed = gprof_heap_list_freed (self->profile, index);
  g_autofree char *description = gprof_names_describe_heap (&self->names, heap);

  add_log (self, G_LOG_LEVEL_MESSAGE, description);
  for (guint i = 0; i < freed->len && !has_failed (self); i++)
    {
      GprofHeapBlock block = g_array_index (freed, GprofHeapBlock, i);

      block.time = self->info->start;
      block.address = GPROF_FREED_ADDRESS;
      block.tid = pid;
      add_allocation (self, pid, &block);
      block.weight = 0;
      add_allocation (self, pid, &block);
    }
  for (guint32 i = 0; i < heap->n_blocks && !has_failed (self); i++)
    add_allocation (self, pid, gprof_profile_get_heap_block (self->profile, index, i));
}

static void
add_process (Sysprof *self, guint32 index)
{
  g_autofree char *name = fit (self->names.processes[index], MAX_TEXT_SIZE);

  gprof_capture_stream_added (
      &self->capture, sysprof_capture_writer_add_process (self->capture.writer, self->capture.start_time,
                                                          ANY_CPU, self->names.pids[index], name));
}

static void
copy_fitted (char *destination, gsize size, const char *text)
{
  g_autofree char *fitted = fit (text, size);

  g_strlcpy (destination, fitted, size);
}

static void
add_series (Sysprof *self, const GprofSeries *series)
{
  SysprofCaptureWriter *writer = self->capture.writer;
  guint id = sysprof_capture_writer_request_counter (writer, 1);
  gint32 pid = self->names.pids[series->process];
  SysprofCaptureCounter counter = { .id = id, .type = SYSPROF_CAPTURE_COUNTER_DOUBLE };

  copy_fitted (counter.category, sizeof counter.category, series->is_history ? "History" : "Counters");
  copy_fitted (counter.name, sizeof counter.name, series->name);
  copy_fitted (counter.description, sizeof counter.description, self->names.processes[series->process]);
  gprof_capture_stream_added (
      &self->capture,
      sysprof_capture_writer_define_counters (writer, self->capture.start_time, ANY_CPU, pid, &counter, 1));

  for (guint32 i = 0; i < series->length && !has_failed (self); i++)
    {
      SysprofCaptureCounterValue value = { .vdbl = series->values[i] };
      gint64 time = self->info->origin_monotonic + series->times[i];

      if (time >= self->capture.start_time)
        gprof_capture_stream_added (
            &self->capture, sysprof_capture_writer_set_counters (writer, time, ANY_CPU, pid, &id, &value, 1));
    }
}

/* The interval, or a multiple of it where hours of unsampled time would make the capture huge. */
static gint64
choose_period (GprofProfile *profile)
{
  gint64 interval = MAX (gprof_profile_get_info (profile)->interval, 1);
  double n_intervals = 0;
  double n_samples = 0;

  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (profile, t)->samples;

      n_samples += samples->length;
      for (guint32 i = 0; i < samples->length; i++)
        if (samples->states[i] == GPROF_SAMPLE_RUNNING)
          n_intervals += (double) samples->durations[i] / interval;
    }
  return interval * (1 + (gint64) (n_intervals / MAX (SAMPLE_ALLOWANCE, 4 * n_samples)));
}

static void
add_notes (Sysprof *self, GprofExport *job)
{
  g_autofree char *period = g_strdup_printf ("Each sample stands for %" G_GINT64_FORMAT " ns", self->period);

  add_log (self, G_LOG_LEVEL_MESSAGE, period);
  if (self->period > self->info->interval)
    {
      g_autofree char *warning =
          g_strdup_printf (_ ("To keep the capture small, each of its samples stands for %g ms of CPU time"),
                           self->period / 1e6);
      gprof_export_warn (job, warning);
    }
  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);
      g_autofree char *line = gprof_names_describe_note (&self->names, note);

      add_log (self, gprof_note_is_caveat (note) ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_INFO, line);
    }
}

static gboolean
write_sysprof (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  guint32 n_threads = gprof_profile_get_n_threads (profile);
  g_autofree Sysprof *self = g_new0 (Sysprof, 1);

  self->profile = profile;
  self->info = gprof_profile_get_info (profile);
  if (!gprof_capture_stream_open (&self->capture, self->info, stream, job, error))
    return FALSE;

  self->period = choose_period (profile);
  self->function_addresses =
      g_new0 (SysprofCaptureAddress, gprof_profile_get_n_functions (profile) + (gsize) 1);
  gprof_names_init (&self->names, profile, "");
  gprof_call_tree_init (&self->calls, profile, NULL);
  gprof_tally_init (&self->written, self->calls.tree.nodes->len);

  add_notes (self, job);
  for (guint32 i = 0; i < gprof_profile_get_n_processes (profile); i++)
    add_process (self, i);
  for (guint32 i = 0; i < n_threads && !has_failed (self); i++)
    {
      add_thread (self, i);
      gprof_export_set_progress (job, (i + 1.0) / n_threads);
    }
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    add_series (self, gprof_profile_get_series (profile, i));
  for (guint32 i = 0; i < gprof_profile_get_n_heaps (profile); i++)
    add_heap (self, i);

  gprof_tally_clear (&self->written);
  gprof_call_tree_clear (&self->calls);
  gprof_names_clear (&self->names);
  g_free (self->function_addresses);
  return gprof_capture_stream_close (&self->capture, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterInfo info = {
    sizeof info,     "sysprof", N_ ("Sysprof capture"), ".syscap",
    GETTEXT_PACKAGE, NULL,      write_sysprof,          GPROF_MINOR_VERSION,
  };

  return &info;
}
