/* Some hypervisors take the CPU without telling the kernel. The running thread's clock then jumps, and no
 * tick comes for that time. */

#include <dlfcn.h>
#include <signal.h>

#include "own-profile.h"

#define JUMPED_MS 300

static __typeof__ (clock_gettime) *real_clock_gettime;
static _Atomic gint64 jumped_ns;
static clockid_t main_clock;
static __thread gboolean is_main;

static gboolean
jumps (clockid_t clock)
{
  /* The second of these is the kernel's own name for the first. */
  gboolean is_callers = clock == CLOCK_THREAD_CPUTIME_ID || clock == (clockid_t) (~0u << 3 | 6);

  return is_callers ? is_main : clock == CLOCK_MONOTONIC || clock == main_clock;
}

__attribute__ ((visibility ("default"))) int
jumping_clock_gettime (clockid_t clock, struct timespec *now) __asm__("clock_gettime");

int
jumping_clock_gettime (clockid_t clock, struct timespec *now)
{
  real_clock_gettime = real_clock_gettime ?: dlsym (RTLD_NEXT, "clock_gettime");
  int result = real_clock_gettime (clock, now);

  if (result == 0 && jumps (clock))
    {
      gint64 ns = now->tv_nsec + jumped_ns;

      *now = (struct timespec){ now->tv_sec + ns / 1000000000, ns % 1000000000 };
    }
  return result;
}

static WORK_FUNCTION double
interrupted (int jump_ms)
{
  double start = work_cpu_ms ();

  for (int jumped_ms = 0; jumped_ms < JUMPED_MS; jumped_ms += jump_ms)
    {
      /* A sleep that is over must not hide the jump. */
      g_usleep (100);
      work_burn_ms (12);
      jumped_ns += jump_ms * G_GINT64_CONSTANT (1000000);
      work_burn_ms (12);
    }
  return work_cpu_ms () - start;
}

static WORK_FUNCTION double
undisturbed (void)
{
  return work_burn_ms (300);
}

static void
test_jumps_go_to_the_running_function (gconstpointer jump_ms)
{
  start_recording (0);
  double interrupted_ms = interrupted (GPOINTER_TO_INT (jump_ms));
  double undisturbed_ms = undisturbed ();
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpfloat (interrupted_ms, >, JUMPED_MS);
  g_assert_cmpfloat_with_epsilon (sum_cpu_ms (profile, ";interrupted;"), interrupted_ms,
                                  interrupted_ms * 0.15);
  g_assert_cmpfloat_with_epsilon (sum_cpu_ms (profile, ";undisturbed;"), undisturbed_ms,
                                  undisturbed_ms * 0.15);
}

static WORK_FUNCTION void
unblock (const sigset_t *signals)
{
  pthread_sigmask (SIG_UNBLOCK, signals, NULL);
}

/* The tick that was pending comes late too, but at a place that has none of the time. */
static void
test_a_blocked_signal_is_no_jump (void)
{
  sigset_t everything;
  double blocked_ms = 0;

  sigfillset (&everything);
  start_recording (0);
  for (int i = 0; i < 20; i++)
    {
      /* Long enough to be armed again, if the watcher has noticed. */
      work_burn_ms (40);
      pthread_sigmask (SIG_BLOCK, &everything, NULL);
      blocked_ms += work_burn_ms (20);
      unblock (&everything);
    }
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpfloat (sum_cpu_ms (profile, ";unblock;"), <, blocked_ms / 3);
}

int
main (int argc, char **argv)
{
  is_main = TRUE;
  g_assert_cmpint (pthread_getcpuclockid (pthread_self (), &main_clock), ==, 0);
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/clock-jumps/short", GINT_TO_POINTER (20), test_jumps_go_to_the_running_function);
  g_test_add_data_func ("/clock-jumps/long", GINT_TO_POINTER (100), test_jumps_go_to_the_running_function);
  g_test_add_func ("/clock-jumps/a-blocked-signal-is-no-jump", test_a_blocked_signal_is_no_jump);
  return g_test_run ();
}
