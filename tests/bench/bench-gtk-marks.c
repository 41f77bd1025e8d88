/* What the probe gtk-marks costs, for each mark that GTK writes. */

#include <gprof.h>

#include "bench.h"
#include "libgprof/recorder/gprof-probes.h"
#include "tests/support/work.h"

#define N_MARKS 2000

void fake_gtk_mark (const char *name);

static double
time_mark (gpointer unused)
{
  double start = work_cpu_ms ();

  for (int i = 0; i < N_MARKS; i++)
    fake_gtk_mark ("layout");
  g_main_context_iteration (NULL, FALSE);
  return (work_cpu_ms () - start) * 1e6 / N_MARKS;
}

int
main (int argc, char **argv)
{
  BenchCase mark = { "a mark, written by GTK and copied to the ring", time_mark };
  const char *reason;

  bench_init (&argc, argv, "The probe gtk-marks");
  g_object_set (gprof_profiler_get_default (), "probes", "gtk-marks", NULL);
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  bench_run (&mark, 1, 9);
  g_assert_cmpint (gprof_probe_get_state (GPROF_PROBE_GTK_MARKS, &reason), ==, GPROF_PROBE_STATE_ON);
  bench_print (mark.name, mark.result, "ns");
  return 0;
}
