/* What watching costs: an idle application, a busy loop, and many threads that are blocked or often wake. */

#include <gprof.h>
#include <pthread.h>
#include <unistd.h>

#include "bench.h"
#include "tests/support/sleeps.h"
#include "tests/support/work.h"

#define N_TURNS 2000
#define N_BLOCKED 200
#define N_WAKING 100

static void
set_recording (gboolean is_recording)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autoptr (GError) error = NULL;

  if (!(is_recording ? gprof_profiler_start : gprof_profiler_stop) (profiler, &error))
    g_error ("%s", error->message);
}

static gboolean
quit (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static double
measure_wakeups (gpointer mode)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  guint seconds = bench_quick ? 1 : 30;

  g_object_set (gprof_profiler_get_default (), "mode", mode, NULL);
  set_recording (TRUE);
  g_timeout_add (200, quit, loop);
  g_main_loop_run (loop);

  long before = count_others_sleeps ();
  g_timeout_add (seconds * 1000, quit, loop);
  g_main_loop_run (loop);
  long count = count_others_sleeps () - before;
  set_recording (FALSE);
  return (double) count / seconds;
}

static gboolean
do_nothing (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

static GMainContext *
new_busy_context (gboolean is_watched)
{
  GMainContext *context = g_main_context_new ();
  g_autoptr (GSource) idle = g_idle_source_new ();

  g_source_set_callback (idle, do_nothing, NULL, NULL);
  g_source_attach (idle, context);
  if (is_watched)
    gprof_profiler_watch_context (gprof_profiler_get_default (), context);
  return context;
}

static double
time_turn (GMainContext *context)
{
  double start = work_cpu_ms ();

  for (int i = 0; i < N_TURNS; i++)
    g_main_context_iteration (context, FALSE);
  return (work_cpu_ms () - start) * 1e6 / N_TURNS;
}

/* Short bursts in pairs, since the machine's speed drifts by more than the difference. */
static void
compare_turns (const char *name, double aim)
{
  g_autoptr (GMainContext) plain = new_busy_context (FALSE);
  g_autoptr (GMainContext) watched = new_busy_context (TRUE);
  double turns[101], added[G_N_ELEMENTS (turns)];
  guint count = bench_quick ? 5 : G_N_ELEMENTS (turns);

  for (guint i = 0; i < count; i++)
    {
      turns[i] = time_turn (plain);
      added[i] = time_turn (watched) - turns[i];
    }
  bench_print ("a turn of an unwatched loop", bench_summarize (turns, count), "ns");
  bench_print_aim (name, bench_summarize (added, count), "ns", aim);
}

static gpointer
block (gpointer queue)
{
  return g_async_queue_pop (queue);
}

/* The CPU time of all threads but the one that runs, which is the watcher's. */
static double
measure_watcher (gpointer n_threads)
{
  g_autoptr (GAsyncQueue) queue = g_async_queue_new ();
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();

  for (int i = 0; i < GPOINTER_TO_INT (n_threads); i++)
    g_ptr_array_add (threads, g_thread_new ("blocked", block, queue));
  set_recording (TRUE);
  work_burn_ms (bench_quick ? 50 : 2000);

  double start = bench_now (), before = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - work_cpu_ms ();
  work_burn_ms (bench_quick ? 100 : 2000);
  double used = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - work_cpu_ms () - before;
  double share = 100 * used * 1e6 / (bench_now () - start);

  set_recording (FALSE);
  for (guint i = 0; i < threads->len; i++)
    g_async_queue_push (queue, queue);
  for (guint i = 0; i < threads->len; i++)
    g_thread_join (threads->pdata[i]);
  return share;
}

static _Atomic gboolean keeps_waking;

static gpointer
wake_often (gpointer unused)
{
  while (keeps_waking)
    g_usleep (10000);
  return NULL;
}

/* The CPU time of the process, less that of THREADS and of the caller. */
static double
read_watcher_ms (const pthread_t *threads)
{
  double ms = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - work_cpu_ms ();
  clockid_t clock;

  for (int i = 0; i < N_WAKING; i++)
    if (pthread_getcpuclockid (threads[i], &clock) == 0)
      ms -= work_clock_ms (clock);
  return ms;
}

static double
measure_watcher_of_waking (gpointer unused)
{
  gulong stretch = bench_quick ? 100000 : 3 * G_USEC_PER_SEC;
  pthread_t threads[N_WAKING];

  keeps_waking = TRUE;
  for (int i = 0; i < N_WAKING; i++)
    if (pthread_create (&threads[i], NULL, wake_often, NULL) != 0)
      g_error ("Cannot start a thread");
  set_recording (TRUE);
  g_usleep (stretch);

  double start = bench_now (), before = read_watcher_ms (threads);
  g_usleep (stretch);
  double share = 100 * (read_watcher_ms (threads) - before) * 1e6 / (bench_now () - start);

  set_recording (FALSE);
  keeps_waking = FALSE;
  for (int i = 0; i < N_WAKING; i++)
    pthread_join (threads[i], NULL);
  return share;
}

int
main (int argc, char **argv)
{
  BenchCase crowds[] = {
    { "watching one running thread", measure_watcher, GINT_TO_POINTER (0) },
    { "and " G_STRINGIFY (N_BLOCKED) " blocked ones", measure_watcher, GINT_TO_POINTER (N_BLOCKED) },
    { "watching " G_STRINGIFY (N_WAKING) " that wake every 10 ms", measure_watcher_of_waking },
  };
  BenchCase idle[] = {
    { "wake-ups in an idle application, stalls mode", measure_wakeups, "stalls" },
    { "the same in full mode", measure_wakeups, "full" },
  };

  bench_init (&argc, argv, "Watching the main loop and blocked threads");

  bench_run (crowds, G_N_ELEMENTS (crowds), 3);
  bench_print (crowds[0].name, crowds[0].result, "% of a core");
  bench_print_aim (crowds[1].name, crowds[1].result, "% of a core", 1);
  bench_print_aim (crowds[2].name, crowds[2].result, "% of a core", 5);

  bench_run (idle, G_N_ELEMENTS (idle), 1);
  for (gsize i = 0; i < G_N_ELEMENTS (idle); i++)
    bench_print_aim (idle[i].name, idle[i].result, "a second", 0.2);
  g_object_set (gprof_profiler_get_default (), "mode", "full", NULL);

  compare_turns ("added by the watch, stopped", 300);
  set_recording (TRUE);
  compare_turns ("added by the watch, recording", 300);
  set_recording (FALSE);
  g_object_set (gprof_profiler_get_default (), "probes", "-main-loop", NULL);
  set_recording (TRUE);
  compare_turns ("the same without the probe main-loop", 300);
  set_recording (FALSE);
  return 0;
}
