/* Programs that rearrange their threads, descriptors and privileges. */

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "scenario.h"

#define N_FILES 16
/* A briefer process is not told that its waits are missing. */
#define LONG_ENOUGH_TO_WARN 1100000

static long
count_lines (const char *path)
{
  g_autofree char *text = NULL;
  long count = 0;

  CHECK (g_file_get_contents (path, &text, NULL, NULL));
  for (const char *next = text; *next != '\0'; next++)
    count += *next == '\n';
  return count;
}

static long
count_descriptors (void)
{
  long count = 0;

  for (int fd = 0; fd < 256; fd++)
    count += fcntl (fd, F_GETFD) >= 0;
  return count;
}

static void *
end_somehow (void *number)
{
  if ((uintptr_t) number % 3 == 1)
    pthread_exit (NULL);
  while ((uintptr_t) number % 3 == 2)
    pause ();
  return NULL;
}

static void
churn (uintptr_t count)
{
  for (uintptr_t i = 0; i < count; i += 6)
    {
      pthread_t threads[6];

      for (uintptr_t j = 0; j < LENGTH (threads); j++)
        threads[j] = start_thread (end_somehow, (void *) j);
      for (uintptr_t j = 0; j < LENGTH (threads); j++)
        {
          if (j % 3 == 2)
            pthread_cancel (threads[j]);
          pthread_join (threads[j], NULL);
        }
    }
}

static void *
work_on_thread (void *name)
{
  name_thread (name);
  ordinary_work (150);
  return NULL;
}

/* The variant is the number of threads. */
SCENARIO (churn_threads)
{
  churn (120);

  long mappings = count_lines ("/proc/self/maps"), descriptors = count_descriptors ();
  long memory = read_status ("RssAnon:");
  churn (strtol (variant, NULL, 10));
  pthread_join (start_thread (work_on_thread, "last"), NULL);

  /* Only the main thread's timer may remain, once the recorder has noticed. An entry has four lines. */
  for (int i = 0; i < 5000 && count_lines ("/proc/self/timers") > 4; i++)
    usleep (2000);
  say ("timers", count_lines ("/proc/self/timers") / 4.0);
  say ("mappings", count_lines ("/proc/self/maps") - mappings);
  say ("descriptors", count_descriptors () - descriptors);
  say ("kilobytes", read_status ("RssAnon:") - memory);
}

static void *
outlive_main (void *unused)
{
  work_on_thread ("last");
  usleep (LONG_ENOUGH_TO_WARN);
  return NULL;
}

/* What the last thread prints stays in the buffer until exit. */
SCENARIO (end_main_thread)
{
  start_thread (outlive_main, NULL);
  pthread_exit (NULL);
}

SCENARIO (end_main_thread_behind_libc)
{
  ordinary_work (150);
  fflush (stdout);
  syscall (SYS_exit, 7);
}

static gboolean
quit (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static gboolean
stall (gpointer loop)
{
  ordinary_work (150);
  usleep (150000);
  g_timeout_add (10, quit, loop);
  return G_SOURCE_REMOVE;
}

static void
run_loop (void)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  g_timeout_add (30, stall, loop);
  g_main_loop_run (loop);
}

SCENARIO (reuse_descriptors)
{
  struct stat file;

  closefrom (3);
  for (int fd = 3; fd < 3 + N_FILES; fd++)
    CHECK (open (".", O_TMPFILE | O_RDWR, 0600) == fd && pwrite (fd, "mine", 4, 0) == 4);
  pthread_join (start_thread (work_on_thread, "worker"), NULL);
  run_loop ();
  for (int fd = 3; fd < 3 + N_FILES; fd++)
    CHECK (fstat (fd, &file) == 0 && file.st_size == 4 && lseek (fd, 0, SEEK_CUR) == 0);
}

/* As a daemon does to replace its standard streams, here just after it has started a thread. */
SCENARIO (count_on_lowest_descriptor)
{
  int lowest = dup (STDIN_FILENO);

  for (int i = 0; i < 100; i++)
    {
      pthread_t thread = start_thread (end_somehow, NULL);

      WORK_FOR_MS (0.5)
        CHECK (close (lowest) == 0 && dup (STDIN_FILENO) == lowest);
      pthread_join (thread, NULL);
    }
}

SCENARIO (stall_while_not_dumpable)
{
  /* Root may look anyway. */
  CHECK (geteuid () != 0 || seteuid (65534) == 0);
  CHECK (prctl (PR_SET_DUMPABLE, 0) == 0);
  run_loop ();
  CHECK (seteuid (getuid ()) == 0);
}

SCENARIO (just_work)
{
  ordinary_work (150);
  usleep (is_variant ("and-wait") ? LONG_ENOUGH_TO_WARN : 0);
}

static void *
work_and_wait (void *barrier)
{
  work_burn_ms (2);
  pthread_barrier_wait (barrier);
  pthread_barrier_wait (barrier);
  return NULL;
}

/* The limit counts all of the user's processes in a namespace, and other tests make timers too. */
static void
leave_room_for_64_timers (void)
{
  CHECK (unshare (CLONE_NEWUSER) == 0);

  rlim_t limit = read_status ("SigQ:") + 64;
  CHECK (setrlimit (RLIMIT_SIGPENDING, &(struct rlimit){ limit, limit }) == 0);
}

SCENARIO_AFTER (leave_room_for_64_timers, make_timers_among_many_threads)
{
  pthread_t threads[100];
  pthread_barrier_t barrier;
  timer_t timer;

  pthread_barrier_init (&barrier, NULL, LENGTH (threads) + 1);
  for (size_t i = 0; i < LENGTH (threads); i++)
    threads[i] = start_thread (work_and_wait, &barrier);
  pthread_barrier_wait (&barrier);
  ordinary_work (300);
  for (int i = 0; i < 32; i++)
    CHECK (timer_create (CLOCK_MONOTONIC, NULL, &timer) == 0);
  pthread_barrier_wait (&barrier);
  for (size_t i = 0; i < LENGTH (threads); i++)
    pthread_join (threads[i], NULL);
}
