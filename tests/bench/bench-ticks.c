/* What a sample of 32 frames costs its thread: in the handler, beside gperftools', and in all, beside a bare
 * tick. Each measurement has a process of its own. */

#include <dlfcn.h>
#include <execinfo.h>
#include <gprof.h>
#include <signal.h>
#include <stdio.h>

#include "bare-tick.h"
#include "bench.h"
#include "gather/rings/gprof-recording-private.h"
#include "tests/support/work.h"

#define DEPTH 32
#define ROUNDS 9
/* A longer pause in the loop is another thread's turn, and not a tick. */
#define LONGEST_PAUSE (300 * GPROF_US)

typedef struct
{
  double n_samples;
  double in_handler;
  double paused; /* nanoseconds, like the above */
} Run;

static Run run;
static const _Atomic guint64 *n_ticks = &bare_tick_count;
static struct sigaction gperftools_action;

static WORK_FUNCTION void
spin (void)
{
  void *frames[2 * DEPTH];

  if (backtrace (frames, G_N_ELEMENTS (frames)) < DEPTH)
    {
      spin ();
      return;
    }

  /* A tick that is counted now fell in this turn or the one before, and the other turn is next to nothing. */
  gint64 last = gprof_now (), earlier = last, end = last + (bench_quick ? 100 : 500) * GPROF_MS;
  for (guint64 count = *n_ticks; last < end;)
    {
      guint64 new_count = *n_ticks;
      gint64 now = gprof_now ();

      if (new_count != count && now - earlier < LONGEST_PAUSE)
        run.paused += now - earlier;
      count = new_count;
      earlier = last;
      last = now;
    }
}

static void
spin_with_ours (const char *tick)
{
  g_object_set (gprof_profiler_get_default (), "tick", tick, NULL);
  if (!gprof_profiler_start (gprof_profiler_get_default (), NULL))
    return;
  /* Once to learn the rules, as a program that has run for a while has. */
  for (guint round = 0; round < 2; round++)
    {
      gprof_profiler_stop (gprof_profiler_get_default (), NULL);
      g_object_set (gprof_profiler_get_default (), "interval", round == 0 ? 100 : 1000, NULL);
      gprof_profiler_start (gprof_profiler_get_default (), NULL);
      n_ticks = &((const GprofRing *) gprof_recorder_get_header ())->tick_costs[0].count;
      run = (Run){ 0 };
      spin ();
    }

  g_autoptr (GprofRecording) recording = gprof_recording_copy_own (gprof_now (), NULL);
  g_autoptr (GprofProfile) profile = gprof_recording_decode (recording, NULL, NULL);
  const GprofSamples *samples = gprof_profile_get_thread (profile, 0)->samples;
  for (guint32 i = 0; i < samples->length; i++)
    run.n_samples += samples->states[i] == GPROF_SAMPLE_RUNNING;
  run.in_handler = gprof_profile_get_process (profile, 0)->tick_cost_total;
}

static void
time_gperftools (int number, siginfo_t *info, void *context)
{
  gint64 start = gprof_now ();

  gperftools_action.sa_sigaction (number, info, context);
  run.in_handler += gprof_now () - start;
  run.n_samples++;
}

static void
spin_with_gperftools (const char *unused)
{
  g_setenv ("CPUPROFILE_FREQUENCY", "1000", TRUE);

  int (*start) (const char *path) = dlsym (dlopen ("libprofiler.so.0", RTLD_NOW), "ProfilerStart");
  g_assert_true (start != NULL && start ("/dev/null"));
  sigaction (SIGPROF,
             &(struct sigaction){ .sa_sigaction = time_gperftools, .sa_flags = SA_SIGINFO | SA_RESTART },
             &gperftools_action);
  spin ();
  run = (Run){ 0 };
  spin ();
}

static void
spin_with_empty_handler (const char *tick)
{
  if (!bare_tick_start (tick))
    return;
  spin ();
  run.n_samples = bare_tick_count;
}

typedef struct
{
  void (*function) (const char *tick);
  const char *tick;
} Job;

static void
run_job (gpointer job, gpointer result)
{
  ((Job *) job)->function (((Job *) job)->tick);
  *(Run *) result = run;
}

static Run
run_apart (void (*function) (const char *tick), const char *tick)
{
  Run result;

  bench_run_apart (run_job, &(Job){ function, tick }, &result, sizeof result);
  return result;
}

static double
measure_handler (gpointer tick)
{
  Run result = run_apart (tick != NULL ? spin_with_ours : spin_with_gperftools, tick);

  return result.in_handler / result.n_samples / 1e3;
}

/* A timer's tick comes with the kernel's own, whose pause is counted too. */
static double
measure_pauses (void (*function) (const char *tick), const char *tick)
{
  Run result = run_apart (function, tick);

  return result.paused / result.n_samples / 1e3;
}

static double
measure_ours (gpointer tick)
{
  return measure_pauses (spin_with_ours, tick);
}

static double
measure_empty (gpointer tick)
{
  return measure_pauses (spin_with_empty_handler, tick);
}

static void
compare (char *tick)
{
  BenchCase cases[] = {
    { "gperftools' handler, for a sample", measure_handler },
    { "our handler, for a sample", measure_handler, tick },
    { "the same tick with an empty handler", measure_empty, tick },
    { "all that our sample costs", measure_ours, tick },
  };

  printf (" With %s ticks\n", tick);
  if (run_apart (spin_with_empty_handler, tick).n_samples == 0)
    {
      printf ("  This kernel refuses them.\n");
      return;
    }
  bench_run (cases, G_N_ELEMENTS (cases), ROUNDS);
  bench_print (cases[0].name, cases[0].result, "us");
  bench_print_ratio (cases[1].name, cases[1].result, "us", cases[0].result, 1 / 30.0);
  bench_print (cases[2].name, cases[2].result, "us");
  bench_print_ratio (cases[3].name, cases[3].result, "us", cases[2].result, 1.3);
}

int
main (int argc, char **argv)
{
  bench_init (&argc, argv, "Samples of 32 frames");
  compare ("perf");
  compare ("timer");
  return 0;
}
