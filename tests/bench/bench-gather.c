/* What a gather costs the main thread, by the size of a full ring. */

#include <gprof.h>

#include "bench.h"
#include "gather/capture/gprof-snapshot-private.h"

#define AIM_US 200

static void
note_done (GObject *profiler, GAsyncResult *result, gpointer is_done)
{
  g_autoptr (GError) error = NULL;

  if (!gprof_gather_finish (GPROF_PROFILER (profiler), result, &error))
    g_error ("%s", error->message);
  *(gboolean *) is_done = TRUE;
}

static void
fill_ring (guint64 size)
{
  g_autofree char *text = g_strnfill (200, 'x');

  for (guint64 written = 0; written < size; written += 200)
    gprof_mark_printf ("bench", "filler", "%s", text);
}

/* The whole call, and the longest that a turn of the main loop then has to wait. */
static void
measure_gather (double *call, double *longest_turn)
{
  g_autoptr (GFile) file = g_file_new_for_path ("/dev/null");
  gboolean is_done = FALSE;
  double before = bench_now ();

  gprof_gather_async (gprof_profiler_get_default (), "folded", file, NULL, NULL, note_done, &is_done);
  *call = (bench_now () - before) / 1000;
  *longest_turn = 0;
  while (!is_done)
    {
      before = bench_now ();
      g_free (g_malloc (8192));
      g_main_context_iteration (NULL, FALSE);
      *longest_turn = MAX (*longest_turn, (bench_now () - before) / 1000);
      g_usleep (100);
    }
}

/* The part of that call in which no sample is taken. */
static double
measure_gap (void)
{
  double before = bench_now ();

  gprof_private_snapshot_free (gprof_private_snapshot_request ());
  return (bench_now () - before) / 1000;
}

int
main (int argc, char **argv)
{
  static const guint megabytes[] = { 1, 16, 256 };
  GprofProfiler *profiler = gprof_profiler_get_default ();
  double calls[9], turns[9], gaps[9];

  bench_init (&argc, argv, "The main thread’s part of a gather");
  gsize n_rounds = bench_quick ? 1 : G_N_ELEMENTS (calls);

  for (gsize i = 0; i < (bench_quick ? 1 : G_N_ELEMENTS (megabytes)); i++)
    {
      g_autofree char *name = g_strdup_printf ("gprof_gather_async, %u MB ring", megabytes[i]);
      g_autoptr (GError) error = NULL;

      g_object_set (profiler, "buffer-size", (guint64) megabytes[i] << 20, NULL);
      if (!gprof_profiler_start (profiler, &error))
        g_error ("%s", error->message);
      fill_ring ((guint64) megabytes[i] << 20);
      for (gsize round = 0; round < n_rounds; round++)
        {
          gaps[round] = measure_gap ();
          measure_gather (&calls[round], &turns[round]);
        }
      gprof_profiler_stop (profiler, NULL);

      bench_print_aim (name, bench_summarize (calls, n_rounds), "µs", AIM_US);
      bench_print ("  gap in sampling", bench_summarize (gaps, n_rounds), "µs");
      bench_print ("  longest turn of the loop meanwhile", bench_summarize (turns, n_rounds), "µs");
    }
  return 0;
}
