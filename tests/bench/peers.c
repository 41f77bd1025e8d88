#include "peers.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/work.h"

static void *gperftools;
static GPid perf;
static int perf_control;

void
peer_start_gperftools (void)
{
  g_setenv ("CPUPROFILE_FREQUENCY", "1000", TRUE);
  gperftools = gperftools ?: dlopen ("libprofiler.so.0", RTLD_NOW);
  g_assert_nonnull (gperftools);

  int (*start) (const char *path) = dlsym (gperftools, "ProfilerStart");
  g_assert_true (start ("/dev/null"));
}

void
peer_stop_gperftools (void)
{
  void (*stop) (void) = dlsym (gperftools, "ProfilerStop");
  int kept = dup (STDERR_FILENO);

  /* It prints its totals. */
  close (STDERR_FILENO);
  stop ();
  dup2 (kept, STDERR_FILENO);
  close (kept);
}

static void
end_with_parent (gpointer unused)
{
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

static void
attach_perf (void)
{
  g_autofree char *command = g_strdup_printf ("perf record -e task-clock:u -F 1000 --call-graph dwarf -B -N "
                                              "--delay -1 --control fd:3,4 -o perf-%d.data -p %d",
                                              getpid (), getpid ());
  g_auto (GStrv) argv = g_strsplit (command, " ", -1);
  g_autoptr (GError) error = NULL;
  int ends[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  g_spawn_async_with_pipes_and_fds (
      NULL, (const char *const *) argv, NULL,
      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, end_with_parent, NULL, -1,
      -1, -1, (int[]){ ends[1], ends[1] }, (int[]){ 3, 4 }, 2, &perf, NULL, NULL, NULL, &error);
  g_assert_no_error (error);
  close (ends[1]);
  perf_control = ends[0];
}

static void
tell_perf (const char *command)
{
  char answer[16] = "";

  g_assert_cmpint (write (perf_control, command, strlen (command)), ==, strlen (command));
  g_assert_cmpint (read (perf_control, answer, sizeof answer - 1), >, 0);
  g_assert_cmpstr (answer, ==, "ack\n");
}

void
peer_start_perf (void)
{
  if (perf == 0)
    attach_perf ();
  tell_perf ("enable\n");
}

void
peer_stop_perf (void)
{
  tell_perf ("disable\n");
}

double
peer_get_perf_cpu_ms (void)
{
  clockid_t clock;

  return perf != 0 && clock_getcpuclockid (perf, &clock) == 0 ? work_clock_ms (clock) : 0;
}
