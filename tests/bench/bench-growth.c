/* Whether any step grows faster than its input: each kind of load at one size, and at ten times it. */

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "gather/capture/gprof-save-private.h"
#include "gather/rings/gprof-recording-private.h"
#include "gather/symbols/gprof-symbolicate-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-markers.h"
#include "gprof-profiler.h"

#include "tests/support/work.h"

#define ROUNDS 5
#define LINEAR 10

static const char *const steps[] = { "record", "decode", "name", "export", "read" };
#define N_STEPS G_N_ELEMENTS (steps)

typedef struct
{
  const char *name;
  guint size;
  void (*load) (guint size);
} Load;

static char *folder;
static guint n_processes = 1;

/* Ticks cannot be hurried, and a marker's stack takes the same path through every step. */
static void
load_samples (guint size)
{
  while (size-- > 0)
    gprof_mark_with_stack ("load", "sample");
}

static WORK_FUNCTION void
branch (guint path)
{
  if (path == 1)
    gprof_mark_with_stack ("load", "leaf");
  else if (path % 2 == 0)
    branch (path / 2);
  else
    {
      branch (path / 2);
      __asm__ volatile("nop");
    }
}

static void
load_stacks (guint size)
{
  for (guint i = 0; i < size; i++)
    branch (1u << 20 | i * 7919 % (1u << 20));
}

static gpointer
mark_and_wait (gpointer gate)
{
  load_samples (10);
  g_mutex_lock (gate);
  g_mutex_unlock (gate);
  return NULL;
}

static void
load_threads (guint size)
{
  g_autofree GThread **threads = g_new (GThread *, size);
  static GMutex gate;

  g_mutex_lock (&gate);
  for (guint i = 0; i < size; i++)
    threads[i] = g_thread_new ("load", mark_and_wait, &gate);
  g_mutex_unlock (&gate);
  for (guint i = 0; i < size; i++)
    g_thread_join (threads[i]);
}

/* Copies of one plugin, each with a build id of its own. */
static void
load_modules (guint size)
{
  g_autofree char *image = NULL;
  gsize length;

  g_assert_true (g_file_get_contents (PLUGIN, &image, &length, NULL));
  for (guint i = 0; i < size; i++)
    {
      g_autofree char *path = g_strdup_printf ("%s/%u.so", folder, i);

      memcpy ((char *) memmem (image, length, "\3\0\0\0GNU", 8) + 8, &i, sizeof i);
      g_assert_true (g_file_set_contents_full (path, image, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      ((void (*) (void)) dlsym (dlopen (path, RTLD_NOW), "mark_from_plugin")) ();
    }
}

/* The cost of receiving a process is another benchmark's. */
static void
load_processes (guint size)
{
  load_samples (100);
  n_processes = size;
}

static GprofRecording *
copy_rings (void)
{
  GprofRecording *recording = gprof_recording_new ();
  GprofRingView view;

  g_assert_true (gprof_recorder_begin_reading (&view));
  for (guint i = 0; i < n_processes; i++)
    {
      g_autoptr (GprofRingCopy) ring = gprof_ring_copy_new (&view, 0, gprof_now ());

      ring->header.birth_ticks += i;
      gprof_recording_add_ring (recording, ring);
    }
  gprof_recorder_end_reading ();
  return recording;
}

static double
lap (void)
{
  static double last;
  double earlier = last;

  return (last = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID)) - earlier;
}

static void
take_steps (const Load *load, guint size, double *times)
{
  g_autofree char *path = g_build_filename (folder, "profile.json", NULL);
  g_autoptr (GFile) file = g_file_new_for_path (path);

  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  lap ();
  load->load (size);
  gprof_profiler_stop (gprof_profiler_get_default (), NULL);
  *times++ = lap ();
  g_autoptr (GprofRecording) recording = copy_rings ();
  g_autoptr (GprofProfile) decoded = gprof_recording_decode (recording, NULL, NULL);
  *times++ = lap ();
  g_autoptr (GprofProfile) named = gprof_symbolicate (decoded, NULL, NULL, NULL);
  *times++ = lap ();
  g_auto (GprofOutput) output = gprof_output_for_path (path);
  g_assert_true (gprof_save_profile (named, &output, 1, NULL, NULL));
  *times++ = lap ();
  g_autoptr (GprofProfile) read = gprof_read_profile (file, NULL, NULL);
  g_assert_nonnull (read);
  *times = lap ();
}

static void
take_steps_apart (const Load *load, guint size, double *shared_times)
{
  pid_t child = fork ();
  int status;

  if (child == 0)
    {
      take_steps (load, size, shared_times);
      _exit (0);
    }
  g_assert_true (waitpid (child, &status, 0) == child && status == 0);
}

static void
compare_sizes (const Load *load, double *times)
{
  guint rounds = bench_quick ? 1 : ROUNDS, size = bench_quick ? load->size / 10 : load->size;
  double growths[N_STEPS][ROUNDS];

  for (guint round = 0; round < rounds; round++)
    {
      take_steps_apart (load, size, times);
      take_steps_apart (load, 10 * size, times + N_STEPS);
      for (guint step = 0; step < N_STEPS; step++)
        growths[step][round] = times[N_STEPS + step] / times[step];
    }

  printf (" From %u %s to %u\n", size, load->name, 10 * size);
  for (guint step = 0; step < N_STEPS; step++)
    bench_print_aim (steps[step], bench_summarize (growths[step], rounds), "x", LINEAR);
}

int
main (int argc, char **argv)
{
  static const Load loads[] = {
    { "samples", 30000, load_samples },   { "distinct stacks", 10000, load_stacks },
    { "threads", 150, load_threads },     { "modules", 50, load_modules },
    { "processes", 200, load_processes },
  };
  double *times =
      mmap (NULL, 2 * N_STEPS * sizeof *times, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  bench_init (&argc, argv, "Growth of CPU time at ten times the input");
  folder = g_dir_make_tmp ("gprof-bench-XXXXXX", NULL);
  for (guint i = 0; i < G_N_ELEMENTS (loads); i++)
    compare_sizes (&loads[i], times);

  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  g_assert_no_errno (g_chdir (folder));
  for (const char *name; (name = g_dir_read_name (dir)) != NULL;)
    g_unlink (name);
  return g_rmdir (folder);
}
