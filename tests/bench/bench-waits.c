/* What the probes waits and dbus-calls cost the application's threads. A hook stays once it is installed, so
 * the functions without one are called through pointers from dlsym(). */

#include <dlfcn.h>
#include <gprof.h>

#include "bench.h"
#include "tests/support/work.h"

#define N_CALLS 200000
#define TIME_EACH(statement)                                                                                 \
  ({                                                                                                         \
    double start = work_cpu_ms ();                                                                           \
    for (int i = 0; i < N_CALLS; i++)                                                                        \
      (statement);                                                                                           \
    (work_cpu_ms () - start) * 1e6 / N_CALLS;                                                                \
  })

static GMutex mutex;

static double
time_bare_lock (gpointer unused)
{
  void (*lock) (GMutex *) = dlsym (RTLD_DEFAULT, "g_mutex_lock");
  void (*unlock) (GMutex *) = dlsym (RTLD_DEFAULT, "g_mutex_unlock");

  return TIME_EACH ((lock (&mutex), unlock (&mutex)));
}

static double
time_lock (gpointer unused)
{
  return TIME_EACH ((g_mutex_lock (&mutex), g_mutex_unlock (&mutex)));
}

static double
time_signal (gpointer unused)
{
  static GCond condition;

  return TIME_EACH (g_cond_signal (&condition));
}

static double
time_message (gpointer unused)
{
  return TIME_EACH (g_object_unref (
      g_dbus_message_new_method_call ("org.example.Service", "/", "org.example.Service", "Call")));
}

int
main (int argc, char **argv)
{
  BenchCase before[] = { { "g_cond_signal (), before", time_signal },
                         { "a D-Bus message, before", time_message },
                         { "an uncontended GMutex, before", time_lock } };
  BenchCase after[] = { { "g_cond_signal (), with waits", time_signal },
                        { "a D-Bus message, with dbus-calls", time_message },
                        { "an uncontended GMutex, with waits", time_lock },
                        { "an uncontended GMutex, past the hooks", time_bare_lock } };

  bench_init (&argc, argv, "The probes waits and dbus-calls");
  bench_run (before, G_N_ELEMENTS (before), 9);
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  g_main_context_iteration (NULL, FALSE);
  bench_run (after, G_N_ELEMENTS (after), 9);
  for (gsize i = 0; i < G_N_ELEMENTS (before); i++)
    {
      bench_print (before[i].name, before[i].result, "ns");
      bench_print_ratio (after[i].name, after[i].result, "ns", before[i].result, 0);
    }
  bench_print_ratio (after[3].name, after[3].result, "ns", before[2].result, 0);
  return 0;
}
