/* Starts the profiler itself, and ends in the way that its argument names. */

#include <gprof.h>
#include <signal.h>

#include "libgprof/recorder/gprof-recorder.h"

int
main (int argc, char **argv)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  GprofRingView view;

  g_assert_true (gprof_profiler_start (profiler, NULL));
  if (g_strcmp0 (argv[1], "cleared-in-a-pause") == 0)
    {
      g_assert_true (gprof_profiler_pause (profiler, NULL));
      gprof_profiler_clear (profiler);
      g_print ("%u\n", gprof_recorder_get_header ()->warnings);
    }
  else if (g_strcmp0 (argv[1], "interrupted") == 0)
    {
      g_assert_true (gprof_recorder_begin_reading (&view));
      signal (SIGUSR1, exit); /* NOLINT(bugprone-signal-handler): hosts do */
      raise (SIGUSR1);
    }
  return 0;
}
