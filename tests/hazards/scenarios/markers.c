/* Programs that write markers without mercy. */

#include <fcntl.h>
#include <gprof.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "scenario.h"

static void
mark_in_handler (int number)
{
  gprof_mark_with_stack ("test", "handler");
}

static void
write_numbers (void)
{
  int i = 0;

  WORK_FOR_MS (60)
    for (int end = i + 500; i < end; i++)
      gprof_mark_printf ("test", "number", "%d %0*d", i, 100 + i % 100, i);
}

SCENARIO (mark_in_a_tight_loop)
{
  sigaction (SIGALRM, &(struct sigaction){ .sa_handler = mark_in_handler }, NULL);
  setitimer (ITIMER_REAL, &(struct itimerval){ { 0, 300 }, { 0, 300 } }, NULL);
  write_numbers ();
  setitimer (ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static void
write_unique_names (int first, int count)
{
  char name[128];

  for (int i = first; i < first + count; i++)
    {
      snprintf (name, sizeof name, "name %0100d", i);
      gprof_mark ("test", name);
    }
}

static void
note_end (GObject *profiler, GAsyncResult *result, gpointer has_ended)
{
  CHECK (!gprof_gather_finish (GPROF_PROFILER (profiler), result, NULL));
  *(bool *) has_ended = true;
}

static long
read_memory (void)
{
  return read_status ("RssAnon:") + read_status ("RssShmem:");
}

SCENARIO (flood_past_a_stalled_export)
{
  g_autoptr (GFile) file = g_file_new_for_path ("unread");
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  bool has_ended = false;

  unlink ("unread");
  CHECK (mkfifo ("unread", 0600) == 0);
  int fd = open ("unread", O_RDWR), n_waiting = 0;
  fcntl (fd, F_SETPIPE_SZ, 4096);

  write_unique_names (0, 20000);
  gprof_gather_async (gprof_profiler_get_default (), "gecko", file, NULL, cancellable, note_end, &has_ended);
  for (; n_waiting == 0; ioctl (fd, FIONREAD, &n_waiting))
    if (!g_main_context_iteration (NULL, FALSE))
      usleep (1000);

  long memory = read_memory ();
  write_unique_names (20000, 80000);
  say ("kilobytes", read_memory () - memory);
  say ("markers", 100000);

  g_cancellable_cancel (cancellable);
  while (!has_ended)
    g_main_context_iteration (NULL, TRUE);
}

SCENARIO (overlap_intervals)
{
  guint64 orphan = gprof_interval_begin ("test", "orphan");

  write_unique_names (0, 10000);

  guint64 first = gprof_interval_begin ("test", "first");
  ordinary_work (1);
  guint64 second = gprof_interval_begin ("test", "second");
  ordinary_work (1);
  gprof_interval_end (first);
  ordinary_work (1);
  gprof_interval_end (second);
  gprof_interval_end (orphan);
  gprof_interval_begin ("test", "endless");
}
