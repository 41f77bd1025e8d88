#include "bench.h"
#include "gather/tools/compare/gprof-diff-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-fixtures.h"

#define ROUNDS 3

static GFile *
write_profile (guint32 n_samples, guint32 n_stacks)
{
  g_autoptr (GprofProfile) profile = gprof_fixture_generate (n_samples, 8, n_stacks);
  g_autoptr (GFileIOStream) stream = NULL;
  GFile *file = g_file_new_tmp ("bench-diff-XXXXXX.json", &stream, NULL);

  g_assert_nonnull (file);
  gprof_fixture_export_to_stream (profile, "gecko", NULL,
                                  g_io_stream_get_output_stream (G_IO_STREAM (stream)));
  return file;
}

static GPtrArray *
read_side (GFile *file)
{
  GPtrArray *runs = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GError) error = NULL;

  g_ptr_array_add (runs, gprof_read_profile (file, NULL, &error));
  g_assert_no_error (error);
  return runs;
}

int
main (int argc, char **argv)
{
  double reading[ROUNDS], comparing[ROUNDS], reporting[ROUNDS];

  bench_init (&argc, argv, "Comparing two profiles of a million samples each (20,000 with --quick)");

  guint32 n_samples = bench_quick ? 20000 : 1000000, rounds = bench_quick ? 1 : ROUNDS;
  g_autoptr (GFile) first = write_profile (n_samples, n_samples / 5);
  g_autoptr (GFile) second = write_profile (n_samples, n_samples / 4);
  const GprofLayout layout = { .rows = GPROF_DEFAULT_ROWS };

  for (guint i = 0; i < rounds; i++)
    {
      double start = bench_now ();
      g_autoptr (GPtrArray) before = read_side (first);
      g_autoptr (GPtrArray) after = read_side (second);
      reading[i] = (bench_now () - start) / 1e6;

      g_autoptr (GprofDiff) diff = gprof_diff_new (before, after);
      g_free (gprof_diff_text (diff, &layout));
      comparing[i] = (bench_now () - start) / 1e6;

      start = bench_now ();
      g_free (gprof_report_text (g_ptr_array_index (before, 0), &layout));
      reporting[i] = (bench_now () - start) / 1e6;
    }

  bench_print ("reading both", bench_summarize (reading, rounds), "ms");
  bench_print_ratio ("reading and comparing them", bench_summarize (comparing, rounds), "ms",
                     bench_summarize (reading, rounds), 1.2);
  bench_print ("the report of one, once read", bench_summarize (reporting, rounds), "ms");
  return !g_file_delete (first, NULL, NULL) || !g_file_delete (second, NULL, NULL);
}
