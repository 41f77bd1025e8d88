/* What a loaded machine does to the watcher now and then, made to happen every time. */

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake-kernel.h"
#include "scene.h"

static GMainLoop *loop;
static _Atomic gboolean is_forking;
static _Atomic gboolean is_done;

static gboolean
quit (gpointer unused)
{
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static void
run_from (GSourceFunc callback)
{
  loop = g_main_loop_new (NULL, FALSE);
  g_timeout_add (20, callback, NULL);
  g_main_loop_run (loop);
}

static WORK_FUNCTION gboolean
sleep_miscounted (gpointer unused)
{
  TIMED (g_usleep (600000); fake_run_delay += 600000000);
  g_timeout_add (100, quit, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_miscounted (void)
{
  run_from (sleep_miscounted);
}

static gpointer
feed_watcher_later (gpointer unused)
{
  g_usleep (400000);
  fake_watcher_is_starved = false;
  return NULL;
}

static gpointer
compete (gpointer unused)
{
  while (!is_done)
    ;
  return feed_watcher_later (NULL);
}

static WORK_FUNCTION gboolean
compute_unwatched (gpointer unused)
{
  cpu_set_t one;

  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  g_assert_cmpint (sched_setaffinity (0, sizeof one, &one), ==, 0);

  fake_watcher_is_starved = true;
  g_thread_unref (g_thread_new ("rival", compete, NULL));
  TIMED (work_burn_ms (150));
  is_done = TRUE;
  g_timeout_add (1000, quit, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_starved (void)
{
  run_from (compute_unwatched);
}

static WORK_FUNCTION gboolean
sleep_last (gpointer unused)
{
  TIMED (g_usleep (600000));
  fake_watcher_is_starved = true;
  g_timeout_add (400, quit, NULL);
  return G_SOURCE_REMOVE;
}

/* The watcher's next inspection comes when the program is already waiting for it to stop. */
static void
play_ending (void)
{
  run_from (sleep_last);
  g_thread_unref (g_thread_new ("feeder", feed_watcher_later, NULL));
}

static void
await_watcher (void)
{
  while (!fake_watcher_has_slept)
    work_burn_ms (1);
}

static WORK_FUNCTION void
sleep_first (void)
{
  TIMED (g_usleep (200000));
}

static WORK_FUNCTION void
sleep_second (void)
{
  TIMED (g_usleep (900000));
}

static WORK_FUNCTION void
compute_between_naps (void)
{
  for (int i = 0; i < 20; i++)
    {
      g_usleep (5000);
      work_burn_ms (5);
    }
}

/* The watcher sees none of the naps, which is all that it knows of time that a hypervisor takes. */
static void
play_napping (void)
{
  await_watcher ();
  fake_watcher_is_starved = true;
  compute_between_naps ();
  g_thread_unref (g_thread_new ("feeder", feed_watcher_later, NULL));
  sleep_second ();
}

/* The watcher comes long after one sleep has given way to the next. */
static void
play_changing (void)
{
  await_watcher ();
  sleep_first ();
  fake_watcher_is_starved = true;
  work_burn_ms (40);
  g_thread_unref (g_thread_new ("feeder", feed_watcher_later, NULL));
  sleep_second ();
}

static void
sleep_through_fault (long system_call, bool is_major)
{
  fake_fault_is_major = is_major;
  fake_fault_after = system_call;
  do
    g_usleep (200000);
  while (fake_fault_after >= 0);
}

/* Each kind of fault comes as the watcher wakes, and as it reads /proc. */
static WORK_FUNCTION gboolean
sleep_beside_faults (gpointer unused)
{
  sleep_through_fault (SYS_futex, false);
  sleep_through_fault (SYS_openat, false);
  sleep_through_fault (SYS_futex, true);
  sleep_through_fault (SYS_openat, true);
  g_timeout_add (100, quit, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_faulting (void)
{
  run_from (sleep_beside_faults);
}

static void
sleep_through_load (_Atomic long *trigger, long system_call)
{
  *trigger = system_call;
  do
    g_usleep (100000);
  while (*trigger >= 0);
}

static gboolean
sleep_beside_load (gpointer unused)
{
  sleep_through_load (&fake_preemption_after, SYS_futex);
  sleep_through_load (&fake_preemption_after, SYS_openat);
  sleep_through_load (&fake_contention_after, SYS_openat);
  /* Both in one round. */
  fake_preemption_after = SYS_openat;
  sleep_through_load (&fake_contention_after, SYS_openat);
  g_timeout_add (100, quit, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_loaded (void)
{
  run_from (sleep_beside_load);
}

static GMutex mutex;
static GCond condition;

/* The watcher has found that the main thread has not run, and then loses its CPU. */
static gpointer
signal_during_inspection (gpointer unused)
{
  g_usleep (200000);
  for (fake_pause_in_inspection = 1; fake_pause_in_inspection != 2;)
    g_usleep (1000);
  g_mutex_lock (&mutex);
  is_done = TRUE;
  g_cond_signal (&condition);
  g_mutex_unlock (&mutex);
  g_usleep (100000);
  fake_pause_in_inspection = 0;
  g_usleep (500000);
  return NULL;
}

static gboolean
wait_and_sleep (gpointer unused)
{
  g_mutex_lock (&mutex);
  g_thread_unref (g_thread_new ("signaller", signal_during_inspection, NULL));
  while (!is_done)
    g_cond_wait (&condition, &mutex);
  g_mutex_unlock (&mutex);
  g_usleep (400000);
  return quit (NULL);
}

static void
play_waking (void)
{
  run_from (wait_and_sleep);
}

/* The watcher counts its sleeps twice in a round. */
static gboolean
sleep_through_stops (gpointer unused)
{
  for (int count = 1; count <= 2; count++)
    {
      g_usleep (100000);
      fake_counts_until_stop = count;
      while (fake_counts_until_stop > 0)
        g_usleep (100000);
      g_usleep (600000);
    }
  return quit (NULL);
}

static void
play_stopping (void)
{
  run_from (sleep_through_stops);
}

/* The profiler cannot learn new code during a fork, which takes this long in a very large process. */
static void
prolong_fork (void)
{
  is_forking = TRUE;
  g_usleep (400000);
}

/* Before any library's, so that our handler runs after theirs. */
static void
register_fork_handler (void)
{
  pthread_atfork (prolong_fork, NULL, NULL);
}
__attribute__ ((section (".preinit_array"), used)) static void (*preinit) (void) = register_fork_handler;

static gpointer
fork_slowly (gpointer unused)
{
  pid_t child = fork ();

  if (child == 0)
    _exit (0);
  g_assert_cmpint (waitpid (child, NULL, 0), ==, child);
  return NULL;
}

static WORK_FUNCTION void
sleep_beside_fork (void)
{
  TIMED (g_usleep (1000000));
}

static void
play_forking (void)
{
  GThread *forker = g_thread_new ("forker", fork_slowly, NULL);

  while (!is_forking)
    ;
  sleep_beside_fork ();
  g_thread_join (forker);
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "miscounted", play_miscounted },
    { "starved", play_starved },
    { "ending", play_ending },
    { "faulting", play_faulting },
    { "loaded", play_loaded },
    { "stopping", play_stopping },
    { "forking", play_forking },
    { "napping", play_napping },
    { "changing", play_changing },
    { "waking", play_waking },
    { NULL },
  };

  return play_scene (scenes, argv[1]);
}
