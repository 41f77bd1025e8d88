/* What the probe “origins” adds to a source, a task and any other allocation. */

#include <gprof.h>

#include "bench.h"
#include "tests/support/work.h"

#define N_CALLS 5000

static void
make_source (void)
{
  g_source_unref (g_idle_source_new ());
}

static void
make_task (void)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, NULL, NULL);
}

static void
allocate (void)
{
  g_free (g_malloc0 (200));
}

static double
time_calls (void (*function) (void), const char *probes)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();

  g_object_set (profiler, "probes", probes, NULL);
  g_assert_true (gprof_profiler_start (profiler, NULL));
  function ();

  double start = work_cpu_ms ();
  for (int i = 0; i < N_CALLS; i++)
    function ();
  double used = work_cpu_ms () - start;
  g_assert_true (gprof_profiler_stop (profiler, NULL));
  return used * 1e6 / N_CALLS;
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    void (*function) (void);
    double aim;
  } cases[] = {
    { "added to a source", make_source, 1000 },
    { "added to a task", make_task, 1000 },
    { "added to any other g_malloc0", allocate, 10 },
  };
  double plain[G_N_ELEMENTS (cases)], times[21];

  bench_init (&argc, argv, "The probe origins");

  /* Nothing is ever uninstalled, so all that goes without the probe comes first. */
  guint count = bench_quick ? 1 : G_N_ELEMENTS (times);
  for (int has_probe = 0; has_probe < 2; has_probe++)
    for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
      {
        for (guint round = 0; round < count; round++)
          times[round] = has_probe ? time_calls (cases[i].function, NULL) - plain[i]
                                   : time_calls (cases[i].function, "-origins");
        if (has_probe)
          bench_print_aim (cases[i].name, bench_summarize (times, count), "ns", cases[i].aim);
        else
          plain[i] = bench_summarize (times, count).median;
      }
  return 0;
}
