/* What a capture adds to its host's peak of resident memory, and what stays afterwards. Each is the first
 * capture of a process of its own. Also what a dormant profiler adds. */

#include <glib/gstdio.h>
#include <gprof.h>
#include <stdio.h>

#include "bench.h"
#include "tests/support/work.h"

typedef struct
{
  const char *name;
  guint megabytes;
  enum
  {
    WHOLE,
    REDACTED,
    LAST,
    STALL,
  } kind;
  double aim;
} Scene;

static const Scene scenes[] = {
  { "the last 3,000 markers of a 16 MB ring", 16, LAST, 16 },
  { "the same of a 256 MB ring", 256, LAST, 16 },
  { "a stall file, 16 MB ring", 16, STALL, 16 },
  { "a full 16 MB ring of instant markers", 16, WHOLE, 130 },
  { "the same, redacted", 16, REDACTED, 130 },
};

static gboolean is_done;

static double
read_megabytes (const char *key)
{
  g_autofree char *status = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  return g_ascii_strtod (strstr (status, key) + strlen (key), NULL) / 1024;
}

static void
note_gathered (GObject *profiler, GAsyncResult *result, gpointer unused)
{
  g_assert_true (gprof_gather_finish (GPROF_PROFILER (profiler), result, NULL));
  is_done = TRUE;
}

static void
note_stall_file (GprofProfiler *profiler, const char *path)
{
  g_assert_cmpint (g_unlink (path), ==, 0);
  is_done = TRUE;
}

static void
mark (guint64 count)
{
  while (count-- > 0)
    gprof_mark ("bench", "instant");
}

static gboolean
stall (gpointer unused)
{
  mark (3000);
  g_usleep (300 * G_TIME_SPAN_MILLISECOND);
  return G_SOURCE_REMOVE;
}

static void
run_scene (const Scene *scene)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autoptr (GFile) file = g_file_new_for_path ("/dev/null");
  g_autofree char *folder = g_dir_make_tmp ("gprof-bench-XXXXXX", NULL);
  const char *options = scene->kind == LAST       ? "{'last': <'100ms'>}"
                        : scene->kind == REDACTED ? "{'redact': <true>}"
                                                  : "@a{sv} {}";

  g_object_set (profiler, "buffer-size", (guint64) scene->megabytes << 20, NULL);
  g_assert_true (gprof_profiler_start (profiler, NULL));
  /* A marker takes at least 8 bytes. */
  mark (((guint64) scene->megabytes << 20) / 8);
  /* A stall file reaches 3 s back. */
  g_usleep ((scene->kind == STALL ? 3100 : 110) * G_TIME_SPAN_MILLISECOND);
  mark (3000);

  double before = read_megabytes ("VmRSS:"), own_before = read_megabytes ("RssAnon:");
  if (scene->kind == STALL)
    {
      g_signal_connect (profiler, "captured", G_CALLBACK (note_stall_file), NULL);
      g_object_set (profiler, "stall-dir", folder, NULL);
      gprof_profiler_watch_context (profiler, NULL);
      g_timeout_add (10, stall, NULL);
    }
  else
    gprof_gather_async (profiler, "gecko", file, g_variant_new_parsed (options), NULL, note_gathered, NULL);
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);
  printf ("%f %f\n", read_megabytes ("VmHWM:") - before, read_megabytes ("RssAnon:") - own_before);
  g_rmdir (folder);
}

static gboolean
work_slowly (gpointer unused)
{
  mark (1 << 17);
  work_burn_ms (300);
  is_done = TRUE;
  return G_SOURCE_REMOVE;
}

/* With a full ring, and after a stall has been sampled. */
static void
record_stalls (gpointer unused, gpointer added)
{
  g_main_context_iteration (NULL, FALSE);

  double before = read_megabytes ("VmRSS:");
  g_object_set (gprof_profiler_get_default (), "mode", "stalls", NULL);
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  g_timeout_add (10, work_slowly, NULL);
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);
  *(double *) added = read_megabytes ("VmRSS:") - before;
}

static void
measure_stalls_mode (void)
{
  double added[5];
  gsize n_rounds = bench_quick ? 1 : G_N_ELEMENTS (added);

  for (gsize i = 0; i < n_rounds; i++)
    bench_run_apart (record_stalls, NULL, &added[i], sizeof *added);
  bench_print_aim ("no capture: recording in stalls mode", bench_summarize (added, n_rounds), "MB", 4);
}

static double
measure_program (const char *name)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL), *folder = g_path_get_dirname (self);
  g_autofree char *path = g_build_filename (folder, name, NULL), *output = NULL;
  int status;

  g_assert_true (
      g_spawn_sync (NULL, (char *[]){ path, NULL }, NULL, 0, NULL, NULL, &output, NULL, &status, NULL));
  g_assert_cmpint (status, ==, 0);
  return g_ascii_strtod (output, NULL);
}

/* The kernel maps in the pages around each one that is used, so the figure varies with the libraries'
 * addresses. */
static void
measure_dormant (void)
{
  g_autoptr (GTestDBus) bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  double added[31];
  gsize n_rounds = bench_quick ? 1 : G_N_ELEMENTS (added);

  g_test_dbus_up (bus);
  for (gsize i = 0; i < n_rounds; i++)
    added[i] = measure_program ("dormant-attached") - measure_program ("dormant-bare");
  g_test_dbus_down (bus);
  bench_print_aim ("no capture: dormant and attached", bench_summarize (added, n_rounds), "KB", 600);
}

int
main (int argc, char **argv)
{
  if (argc == 3 && g_str_equal (argv[1], "--scene"))
    {
      run_scene (&scenes[g_ascii_digit_value (*argv[2])]);
      return 0;
    }

  bench_init (&argc, argv, "What a capture adds to its host’s peak memory");
  measure_stalls_mode ();
  measure_dormant ();
  for (guint i = 0; i < (bench_quick ? 1 : G_N_ELEMENTS (scenes)); i++)
    {
      double peaks[3], remains[3];
      gsize n_rounds = bench_quick ? 1 : G_N_ELEMENTS (peaks);

      for (gsize round = 0; round < n_rounds; round++)
        {
          char *arguments[] = { argv[0], "--scene", (char[]){ (char) ('0' + i), '\0' }, NULL }, *rest;
          g_autofree char *output = NULL;
          int status;

          g_assert_true (g_spawn_sync (NULL, arguments, NULL, 0, NULL, NULL, &output, NULL, &status, NULL));
          g_assert_cmpint (status, ==, 0);
          peaks[round] = g_ascii_strtod (output, &rest);
          remains[round] = g_ascii_strtod (rest, NULL);
        }
      bench_print_aim (scenes[i].name, bench_summarize (peaks, n_rounds), "MB", scenes[i].aim);
      bench_print ("  left afterwards", bench_summarize (remains, n_rounds), "MB");
    }
  return 0;
}
