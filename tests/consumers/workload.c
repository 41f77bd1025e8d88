/* Has threads, markers, inlined calls and a wait. With an argument it records itself, says "ready" when the
 * work is done, and then stays on the session bus. */

#include <gprof.h>
#include <time.h>

#define N_ROUNDS 5
#define ROUND_NANOSECONDS 40000000

static volatile guint64 sink;

static inline __attribute__ ((always_inline)) void
mix (void)
{
  for (int i = 0; i < 200000; i++)
    sink = sink * 31 + i;
}

static gint64
get_cpu_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * G_GINT64_CONSTANT (1000000000) + now.tv_nsec;
}

static __attribute__ ((noinline)) void
hash_blocks (void)
{
  for (gint64 end = get_cpu_time () + ROUND_NANOSECONDS; get_cpu_time () < end;)
    {
      mix ();
      for (int i = 0; i < 100000; i++)
        sink += i;
    }
}

static gpointer
work (gpointer data)
{
  for (int i = 0; i < N_ROUNDS; i++)
    {
      GPROF_SCOPE ("workload", "round");
      hash_blocks ();
    }
  gprof_mark_with_stack ("workload", "done");
  g_usleep (50000);
  return NULL;
}

int
main (int argc, char **argv)
{
  if (argc > 1)
    {
      gprof_attach (NULL);
      g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
    }

  GThread *worker = g_thread_new ("worker", work, NULL);
  work (NULL);
  g_thread_join (worker);

  if (argc > 1)
    {
      g_print ("ready\n");
      g_main_loop_run (g_main_loop_new (NULL, FALSE));
    }
  return 0;
}
