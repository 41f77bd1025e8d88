#include "fake-kernel.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic long long fake_run_delay;
_Atomic bool fake_watcher_is_starved;
_Atomic bool fake_watcher_has_slept;
_Atomic long fake_preemption_after = -1;
_Atomic long fake_contention_after = -1;
_Atomic int fake_pause_in_inspection;
_Atomic long fake_fault_after = -1;
_Atomic bool fake_fault_is_major;
_Atomic int fake_counts_until_stop;

/* Added to what the kernel has counted for the thread. */
static _Thread_local struct rusage correction;
static _Atomic long long main_run_delay;
static _Atomic long long watcher_run_delay;

static G_GNUC_NO_INLINE bool
is_watcher (void)
{
  char name[16] = "";

  prctl (PR_GET_NAME, name);
  return g_str_equal (name, "gprof-watcher");
}

static long
add_run_delay (char *schedstat, size_t size, long tid)
{
  char *rest;
  long long ran = strtoll (schedstat, &rest, 10), delay = strtoll (rest, NULL, 10);

  delay += tid == getpid () ? main_run_delay : tid == gettid () ? watcher_run_delay : 0;
  return g_snprintf (schedstat, size, "%lld %lld 1\n", ran, delay + fake_run_delay);
}

/* A thread without a CPU neither sleeps nor faults. */
static void
starve (void)
{
  struct rusage before, after;

  getrusage (RUSAGE_THREAD, &before);
  while (fake_watcher_is_starved)
    g_usleep (1000);
  getrusage (RUSAGE_THREAD, &after);
  correction.ru_nvcsw -= after.ru_nvcsw - before.ru_nvcsw;
  correction.ru_minflt -= after.ru_minflt - before.ru_minflt;
  correction.ru_majflt -= after.ru_majflt - before.ru_majflt;
}

static void
lose_time (_Atomic long long *run_delay, _Atomic long *trigger)
{
  gint64 start = g_get_monotonic_time ();

  g_usleep (300000);
  *run_delay += (g_get_monotonic_time () - start) * 1000;
  *trigger = -1;
}

static void
pause_in_inspection (const char *path)
{
  char wanted[64];

  g_snprintf (wanted, sizeof wanted, "/proc/self/task/%d/", getpid ());
  if (g_str_has_prefix (path, wanted))
    for (fake_pause_in_inspection = 2; fake_pause_in_inspection != 0;)
      g_usleep (1000);
}

static void
wait_for_page (void)
{
  bool is_major = fake_fault_is_major;

  g_usleep (is_major ? 300000 : 30000);
  correction.ru_majflt += is_major;
  correction.ru_minflt += !is_major;
  fake_fault_after = -1;
}

__attribute__ ((visibility ("default"))) int fake_getrusage (int who,
                                                             struct rusage *usage) __asm__("getrusage");

int
fake_getrusage (int who, struct rusage *usage)
{
  if (fake_counts_until_stop > 0 && is_watcher () && --fake_counts_until_stop == 0)
    g_usleep (400000);

  int result = (int) syscall (SYS_getrusage, who, usage);

  if (result == 0 && who == RUSAGE_THREAD)
    {
      usage->ru_nvcsw += correction.ru_nvcsw;
      usage->ru_minflt += correction.ru_minflt;
      usage->ru_majflt += correction.ru_majflt;
    }
  return result;
}

/* Linux passes variable arguments as it does fixed ones. */
__attribute__ ((visibility ("default"))) long fake_syscall (long number, long a, char *b, long c, long d,
                                                            long e, long f) __asm__("syscall");

long
fake_syscall (long number, long a, char *b, long c, long d, long e, long f)
{
  static long (*real) (long number, ...);
  static _Thread_local long schedstat_tid;

  real = real ?: dlsym (RTLD_NEXT, "syscall");
  /* A tail call, since a wait is known by the function that makes it. */
  if (number == SYS_futex && !is_watcher ())
    return real (number, a, b, c, d, e, f);

  long result = real (number, a, b, c, d, e, f);

  if (number == SYS_openat)
    schedstat_tid =
        g_str_has_suffix (b, "/schedstat") ? strtol (b + strlen ("/proc/self/task/"), NULL, 10) : 0;
  else if (number == SYS_read && schedstat_tid != 0 && result > 0)
    result = add_run_delay (b, c, schedstat_tid);
  if (number == SYS_futex)
    fake_watcher_has_slept = true;
  if (number == SYS_futex && fake_watcher_is_starved)
    starve ();
  if (number == fake_preemption_after && is_watcher ())
    lose_time (&watcher_run_delay, &fake_preemption_after);
  if (number == fake_contention_after && schedstat_tid != gettid () && is_watcher ())
    lose_time (&main_run_delay, &fake_contention_after);
  if (number == SYS_openat && fake_pause_in_inspection == 1 && is_watcher ())
    pause_in_inspection (b);
  if (number == fake_fault_after && is_watcher ())
    wait_for_page ();
  return result;
}
