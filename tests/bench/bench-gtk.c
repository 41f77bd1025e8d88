/* The CPU time that recording adds to two kinds of GTK work, measured in three ways:
 *
 * - In pairs. The machine's speed drifts by more than the cost, so one process draws a few frames under each
 *   profiler in turn, and each such stretch is compared with the unprofiled ones on both sides. That misses
 *   nothing, but is noisy.
 * - Counted, in a new process: the start, our threads and the handler, by their own clocks.
 * - Sampled: the main thread's time in our hooks and markers. */

#include <dlfcn.h>
#include <execinfo.h>
#include <gprof.h>
#include <math.h>
#include <stdio.h>

#include "bare-tick.h"
#include "bench.h"
#include "gather/rings/gprof-recording-private.h"
#include "gtk-workloads.h"
#include "peers.h"
#include "tests/support/work.h"

#define N_WARM_UP_FRAMES (bench_quick ? 1 : 30)
/* After a start, the watcher looks more often for a while. */
#define N_SETTLING_FRAMES (bench_quick ? 0 : 7)
#define N_FRAMES (bench_quick ? 1 : 6)
#define PAIRED_SECONDS (bench_quick ? 0 : 62)
#define COUNTED_SECONDS (bench_quick ? 0 : 3)
#define COUNTED_ROUNDS (bench_quick ? 1 : 3)
#define SAMPLED_SECONDS (bench_quick ? 0 : 3)
#define SAMPLING_PERIOD_NS 200000
#define FEWER_PROBES "-origins,-waits,-dbus-calls"

typedef enum
{
  NOTHING,
  EMPTY_TICK,
  GPERFTOOLS,
  PERF_RECORD,
  LIBGPROF,
} Profiler;

typedef struct
{
  const char *name;
  Profiler profiler;
  const char *mode;
  const char *tick;
  const char *probes;
  double aim;
} Way;

enum
{
  CONTROL,
  STALLS,
  TIMER,
  TIMER_FEWER_PROBES,
  TIMER_EMPTY,
  TIMER_PEER,
  /* These need perf. */
  PERF_EMPTY,
  PERF,
  PERF_PEER,
  N_WAYS,
};

static const Way ways[N_WAYS] = {
  [CONTROL] = { "no profiler, as a control", NOTHING },
  [STALLS] = { "stalls mode", LIBGPROF, "stalls", "timer", .aim = 0.5 },
  [TIMER] = { "full mode, timers", LIBGPROF, "full", "timer", .aim = 2.5 },
  [TIMER_FEWER_PROBES] = { "the same without origins, waits, dbus-calls", LIBGPROF, "full", "timer",
                           FEWER_PROBES },
  [TIMER_EMPTY] = { "timers with an empty handler", EMPTY_TICK, .tick = "timer" },
  [TIMER_PEER] = { "gperftools", GPERFTOOLS },
  [PERF_EMPTY] = { "perf ticks with an empty handler", EMPTY_TICK, .tick = "perf" },
  [PERF] = { "full mode, perf ticks", LIBGPROF, "full", "perf" },
  [PERF_PEER] = { "perf record, with its own process", PERF_RECORD },
};

static void (*show_workload) (void);
static gboolean has_perf;

static void
start (const Way *way)
{
  if (way->profiler == EMPTY_TICK)
    g_assert_true (bare_tick_start (way->tick));
  else if (way->profiler == GPERFTOOLS)
    peer_start_gperftools ();
  else if (way->profiler == PERF_RECORD)
    peer_start_perf ();
  else if (way->profiler == LIBGPROF)
    {
      g_object_set (gprof_profiler_get_default (), "mode", way->mode, "tick", way->tick, "probes",
                    way->probes, NULL);
      g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
    }
}

static void
stop (const Way *way)
{
  if (way->profiler == EMPTY_TICK)
    bare_tick_stop ();
  else if (way->profiler == GPERFTOOLS)
    peer_stop_gperftools ();
  else if (way->profiler == PERF_RECORD)
    peer_stop_perf ();
  else if (way->profiler == LIBGPROF)
    gprof_profiler_stop (gprof_profiler_get_default (), NULL);
}

static void
warm_up (void)
{
  show_workload ();
  workload_draw_frames (N_WARM_UP_FRAMES);
}

static void
draw_for (double seconds)
{
  double end = bench_now () + seconds * 1e9;

  do
    workload_draw_frames (1);
  while (bench_now () < end);
}

static double
get_process_ms (void)
{
  return work_clock_ms (CLOCK_PROCESS_CPUTIME_ID);
}

static double
measure_frames (guint n_settling)
{
  workload_draw_frames (n_settling);

  double before = get_process_ms ();
  workload_draw_frames (N_FRAMES);
  return get_process_ms () - before;
}

/* perf's process works in bursts, so its time is spread over all the frames that it has recorded. */
static double
measure_way (const Way *way)
{
  static double perf_origin;
  static guint n_perf_frames;

  start (way);
  perf_origin = perf_origin > 0 ? perf_origin : peer_get_perf_cpu_ms ();

  double spent = measure_frames (way->profiler == LIBGPROF ? N_SETTLING_FRAMES : 1);
  stop (way);
  if (way->profiler != PERF_RECORD)
    return spent;
  n_perf_frames += 1 + N_FRAMES;
  return spent + (peer_get_perf_cpu_ms () - perf_origin) / n_perf_frames * N_FRAMES;
}

/* The median, and the range that holds the true one with a confidence of 95%. */
static BenchResult
estimate_median (GArray *array)
{
  double *values = (double *) array->data;
  double median = bench_summarize (values, array->len).median;
  guint n_outside = MAX (array->len / 2.0 - 0.98 * sqrt (array->len) - 0.5, 0);

  return (BenchResult){ median, values[n_outside], values[array->len - 1 - n_outside] };
}

static void
compare_in_pairs (gpointer unused, gpointer no_result)
{
  guint n_ways = has_perf ? N_WAYS : PERF_EMPTY;
  g_autoptr (GArray) frame_ms = g_array_new (FALSE, FALSE, sizeof (double));
  GArray *added[N_WAYS];
  BenchResult results[N_WAYS];

  warm_up ();
  for (guint i = 0; i < n_ways; i++)
    added[i] = g_array_new (FALSE, FALSE, sizeof (double));
  /* To learn the rules, as a program that has run for a while has. */
  start (&ways[has_perf ? PERF : TIMER]);
  workload_draw_frames (3 * N_WARM_UP_FRAMES);
  stop (&ways[TIMER]);

  double end = bench_now () + PAIRED_SECONDS * 1e9, before = measure_frames (1);
  do
    for (guint i = 0; i < n_ways; i++)
      {
        double profiled = measure_way (&ways[i]), after = measure_frames (1);

        g_array_append_vals (added[i], &(double){ 200 * profiled / (before + after) - 100 }, 1);
        g_array_append_vals (frame_ms, &(double){ after / N_FRAMES }, 1);
        before = after;
      }
  while (bench_now () < end);

  printf ("  In %u pairs each: the median, and its 95%% confidence interval\n", added[0]->len);
  bench_print ("CPU time of an unprofiled frame", estimate_median (frame_ms), "ms");
  printf ("  %.1f%% of all frames were late, and a run of those turns sampling on in stalls mode\n",
          workload_get_late_percent ());
  for (guint i = 0; i < n_ways; i++)
    {
      results[i] = estimate_median (added[i]);
      if (i == PERF && results[PERF_EMPTY].median > 0)
        bench_print_ratio (ways[i].name, results[i], "%", results[PERF_EMPTY], 1.5);
      else
        bench_print_aim (ways[i].name, results[i], "%", ways[i].aim);
      g_array_unref (added[i]);
    }
}

/* The first three are percentages of the rest of the process's CPU time. */
typedef struct
{
  double start;
  double threads;
  double handler;
  double microseconds_per_tick;
} Counted;

/* NULL if the thread has ended. */
static char *
read_thread_file (const char *tid, const char *name)
{
  g_autofree char *path = g_build_filename ("/proc/self/task", tid, name, NULL);
  char *text = NULL;

  g_file_get_contents (path, &text, NULL, NULL);
  return text;
}

static double
read_our_threads_ms (void)
{
  g_autoptr (GDir) threads = g_dir_open ("/proc/self/task", 0, NULL);
  double sum = 0;

  for (const char *tid; (tid = g_dir_read_name (threads)) != NULL;)
    {
      g_autofree char *name = read_thread_file (tid, "comm"), *times = read_thread_file (tid, "schedstat");

      if (name != NULL && times != NULL && g_str_has_prefix (name, "gprof"))
        sum += g_ascii_strtod (times, NULL) / 1e6;
    }
  return sum;
}

static void
count_costs (gpointer way, gpointer result)
{
  double handler = 0, n_ticks = 0;

  warm_up ();

  double origin = get_process_ms (), starting = -work_cpu_ms ();
  start (way);
  starting += work_cpu_ms ();
  draw_for (COUNTED_SECONDS);

  double all = get_process_ms () - origin, threads = read_our_threads_ms ();
  const GprofRing *ring = (const GprofRing *) gprof_recorder_get_header ();
  for (gsize i = 0; i < G_N_ELEMENTS (ring->tick_costs); i++)
    {
      handler += ring->tick_costs[i].total / 1e6;
      n_ticks += ring->tick_costs[i].count;
    }
  g_assert_cmpfloat (threads, >, 0);

  double percent = (all - starting - threads - handler) / 100;
  *(Counted *) result =
      (Counted){ starting / percent, threads / percent, handler / percent, handler * 1e3 / MAX (n_ticks, 1) };
}

static void
print_counted (const Way *way)
{
  double figures[5][3];

  for (int i = 0; i < COUNTED_ROUNDS; i++)
    {
      Counted run;

      bench_run_apart (count_costs, (gpointer) way, &run, sizeof run);
      figures[0][i] = run.start + run.threads + run.handler;
      figures[1][i] = run.start;
      figures[2][i] = run.threads;
      figures[3][i] = run.handler;
      figures[4][i] = run.microseconds_per_tick;
    }
  bench_print_aim (way->name, bench_summarize (figures[0], COUNTED_ROUNDS), "%", way->aim);
  bench_print ("  the start", bench_summarize (figures[1], COUNTED_ROUNDS), "%");
  bench_print ("  our threads", bench_summarize (figures[2], COUNTED_ROUNDS), "%");
  bench_print ("  the handler", bench_summarize (figures[3], COUNTED_ROUNDS), "%");
  bench_print ("  the handler, for a tick", bench_summarize (figures[4], COUNTED_ROUNDS), "us");
}

static void *stacks[1 << 15][8];
static gsize n_stacks;

static void
note_stack (int number)
{
  if (n_stacks < G_N_ELEMENTS (stacks))
    backtrace (stacks[n_stacks++], G_N_ELEMENTS (*stacks));
}

/* Whether the innermost caller outside the C library is ours. The first frame is the handler's. */
static gboolean
is_ours (void **stack)
{
  Dl_info info;

  for (gsize i = 1; i < G_N_ELEMENTS (*stacks) && dladdr (stack[i], &info); i++)
    {
      g_autofree char *name = g_path_get_basename (info.dli_fname);

      if (!g_str_has_prefix (name, "libc.so") && !g_str_has_prefix (name, "linux-vdso"))
        return g_str_has_prefix (name, "libgprof");
    }
  return FALSE;
}

static void
sample_hooks (gpointer way, gpointer result)
{
  double n_ours = 0;

  warm_up ();
  /* The first call loads a library. */
  backtrace (stacks[0], 1);
  start (way);
  workload_draw_frames (N_WARM_UP_FRAMES);
  g_assert_true (bare_tick_start_sampling (SAMPLING_PERIOD_NS, note_stack));
  draw_for (SAMPLED_SECONDS);
  bare_tick_stop ();

  for (gsize i = 0; i < n_stacks; i++)
    n_ours += is_ours (stacks[i]);

  double percent = MAX (n_stacks, 1) / 100.0, error = 1.96 * sqrt (n_ours);
  *(BenchResult *) result =
      (BenchResult){ n_ours / percent, MAX (n_ours - error, 0) / percent, (n_ours + error) / percent };
}

static void
print_sampled (void)
{
  BenchResult shares[PERF_EMPTY];

  printf ("  Sampled: the main thread's user time in our code and the C library's that it calls\n");
  for (guint i = STALLS; i <= TIMER_FEWER_PROBES; i++)
    {
      bench_run_apart (sample_hooks, (gpointer) &ways[i], &shares[i], sizeof *shares);
      bench_print (ways[i].name, shares[i], "%");
    }

  BenchResult all = shares[TIMER], fewer = shares[TIMER_FEWER_PROBES];
  double difference = all.median - fewer.median,
         error = hypot (all.max - all.median, fewer.max - fewer.median);
  bench_print_aim ("those three probes", (BenchResult){ difference, difference - error, difference + error },
                   "%", 0.5);
}

static void
measure_workload (const char *title, void (*show) (void))
{
  printf (" %s\n", title);
  show_workload = show;
  bench_run_apart (compare_in_pairs, NULL, NULL, 0);

  printf ("  Counted over the first %d s, without the kernel's part of a tick\n", COUNTED_SECONDS);
  print_counted (&ways[STALLS]);
  print_counted (&ways[TIMER]);
  if (has_perf)
    {
      print_counted (&ways[PERF]);
      print_sampled ();
    }
}

int
main (int argc, char **argv)
{
  bench_init (&argc, argv, "CPU added to a busy GTK application");
  has_perf = bare_tick_start ("perf");
  if (has_perf)
    bare_tick_stop ();
  else
    printf (" This kernel refuses perf, so what needs it is left out.\n");

  measure_workload ("Restyling buttons", workload_show_buttons);
  measure_workload ("Scrolling a list whose rows come from tasks", workload_show_list);
  return 0;
}
