#include <math.h>

#include "gather/profile/gprof-select-private.h"
#include "gather/tools/compare/gprof-diff-private.h"
#include "sketch.h"

static const GprofLayout layout = { .rows = GPROF_DEFAULT_ROWS };

static GPtrArray *
new_side (void)
{
  return g_ptr_array_new_with_free_func (g_object_unref);
}

static GprofDiff *
compare_one_each (Sketch *first, Sketch *second)
{
  g_autoptr (GPtrArray) before = new_side ();
  g_autoptr (GPtrArray) after = new_side ();

  g_ptr_array_add (before, sketch_finish (first));
  g_ptr_array_add (after, sketch_finish (second));
  return gprof_diff_new (before, after);
}

static const GprofChange *
get_first_function (GprofDiff *diff)
{
  const GprofChange *change = &g_array_index (diff->changes, GprofChange, 0);

  while (change->figure != GPROF_FIGURE_SELF)
    change++;
  return change;
}

static double
draw_normal (GRand *random)
{
  double radius = sqrt (-2 * log (1 - g_rand_double (random)));

  return radius * cos (2 * G_PI * g_rand_double (random));
}

/* Each run is faster or slower as a whole, and so is each function in it. */
static GPtrArray *
record_noisily (GRand *random, guint n_runs, double slowdown)
{
  GPtrArray *runs = new_side ();

  while (runs->len < n_runs)
    {
      Sketch sketch = sketch_begin ();
      double machine = exp (0.03 * draw_normal (random));

      for (int i = 1; i <= 40; i++)
        {
          g_autofree char *frames = g_strdup_printf ("main f%d", i);
          double time = 600.0 / i * machine * (i == 2 ? slowdown : 1);

          time = MAX (0, time + (0.02 * time + 1) * draw_normal (random));
          sketch_run (&sketch, time, frames);
          sketch_mark (&sketch, frames, "work", time, GPROF_MARKER_INTERVAL);
        }
      g_ptr_array_add (runs, sketch_finish (&sketch));
    }
  return runs;
}

static void
test_false_alarms (void)
{
  static const guint sizes[][2] = { { 5, 5 }, { 1, 4 }, { 2, 7 } };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint size = 0; size < G_N_ELEMENTS (sizes); size++)
    {
      guint n_alarms = 0;

      for (int i = 0; i < 100; i++)
        {
          g_autoptr (GPtrArray) before = record_noisily (random, sizes[size][0], 1);
          g_autoptr (GPtrArray) after = record_noisily (random, sizes[size][1], 1);
          g_autoptr (GprofDiff) diff = gprof_diff_new (before, after);

          n_alarms += g_array_index (diff->changes, GprofChange, 0).is_real;
        }
      g_test_message ("%u runs against %u: %u of 100 raised an alarm", sizes[size][0], sizes[size][1],
                      n_alarms);
      g_assert_cmpuint (n_alarms, <=, 5);
    }
}

static void
test_slowdown (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (int i = 0; i < 20; i++)
    {
      g_autoptr (GPtrArray) before = record_noisily (random, 5, 1);
      g_autoptr (GPtrArray) after = record_noisily (random, 5, 1.3);
      g_autoptr (GprofDiff) diff = gprof_diff_new (before, after);

      g_assert_cmpstr (get_first_function (diff)->name, ==, "f2");
      g_assert_true (get_first_function (diff)->is_real);
    }
}

static GPtrArray *
record_lengths (const int *lengths)
{
  GPtrArray *runs = new_side ();

  for (; *lengths != 0; lengths++)
    {
      Sketch sketch = sketch_begin ();

      sketch_run (&sketch, *lengths, "work");
      g_ptr_array_add (runs, sketch_finish (&sketch));
    }
  return runs;
}

static void
check_p_value (const int *first, const int *second, double expected)
{
  g_autoptr (GPtrArray) before = record_lengths (first);
  g_autoptr (GPtrArray) after = record_lengths (second);
  g_autoptr (GprofDiff) diff = gprof_diff_new (before, after);

  g_assert_cmpfloat_with_epsilon (get_first_function (diff)->noise.p_value, expected, 1e-4);
}

static void
test_distributions (void)
{
  /* t = 2 with 8 degrees of freedom, t = √3 with 1 and with 3, and z = 2. */
  check_p_value ((const int[]){ 10, 20, 30, 40, 50, 0 }, (const int[]){ 30, 40, 50, 60, 70, 0 }, 0.08052);
  check_p_value ((const int[]){ 10, 30, 0 }, (const int[]){ 50, 0 }, 1.0 / 3);
  check_p_value ((const int[]){ 12, 24, 36, 48, 0 }, (const int[]){ 60, 0 }, 0.18169);
  check_p_value ((const int[]){ 40, 0 }, (const int[]){ 60, 0 }, 0.04550);
}

static Sketch
sketch_build (const char *program, const char *build_id, int parsing, const char *stripped)
{
  Sketch sketch = sketch_begin ();

  sketch.program = program;
  sketch.build_id = build_id;
  sketch_run (&sketch, parsing, DISPATCH "load parse parse");
  sketch_mark (&sketch, "load", "io", parsing, GPROF_MARKER_INTERVAL);
  sketch_stall (&sketch, parsing, "", NULL);
  sketch_run (&sketch, 200 + parsing / 100.0, DISPATCH "draw");
  sketch_run (&sketch, 100, stripped);
  return sketch;
}

static void
test_rebuilt (void)
{
  Sketch first = sketch_build ("app-old", "01", 400, DISPATCH "libfoo.so.1.0:+0x10");
  Sketch second = sketch_build ("app-new", "02", 700, DISPATCH "libfoo.so.1.1:+0x20");
  g_autoptr (GprofDiff) diff = compare_one_each (&first, &second);
  g_autofree char *text = gprof_diff_text (diff, &layout);
  g_autoptr (GprofProfile) merged = gprof_diff_merge (diff, NULL);

  assert_golden (text, "diff.txt");
  g_assert_cmpstr (gprof_profile_lookup_metadata (merged, 0, "comparison-side"), ==, "before");
  g_assert_cmpstr (gprof_profile_lookup_metadata (merged, 1, "comparison-side"), ==, "after");
  g_assert_cmpstr (gprof_profile_lookup_metadata (merged, 1, "comparison-runs"), ==, "1");
}

static void
test_warnings (void)
{
  Sketch first = sketch_begin (), second = sketch_begin ();

  second.interval = MS (4);
  second.has_loop = FALSE;
  sketch_run (&first, 40, "main");
  sketch_run (&second, 40, "main");
  sketch_note (&first, GPROF_NOTE_METADATA, "tick-source", "perf");
  sketch_note (&second, GPROF_NOTE_METADATA, "tick-source", "timer");
  sketch_note (&second, GPROF_NOTE_LOST_RECORDS, "recycled", "");
  sketch_note (&first, GPROF_NOTE_WARNING, GPROF_HIDDEN_PAUSE_KEY, "");
  sketch_note (&first, GPROF_NOTE_WARNING, "capture-gap", "");

  g_autoptr (GprofDiff) diff = compare_one_each (&first, &second);
  g_autofree char *text = gprof_diff_text (diff, &layout);
  assert_contains (text, "tick sources (perf, timer)");
  assert_contains (text, "intervals (1 ms, 4 ms)");
  assert_contains (text, "wrapped in a run (after)");
  assert_contains (text, "paused in a run (before)");
  assert_contains (text, "lost in a run (before)");
  assert_contains (text, "stalls are not compared");
}

static void
test_missing_parts (void)
{
  static const char *const keys[] = { "children-not-followed", "no-proc" };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      Sketch first = sketch_begin (), second = sketch_begin ();

      sketch_run (&first, 40, "main");
      sketch_run (&second, 40, "main");
      sketch_note (&second, GPROF_NOTE_WARNING, keys[i], "");

      g_autoptr (GprofDiff) diff = compare_one_each (&first, &second);
      g_autofree char *text = gprof_diff_text (diff, &layout);
      assert_contains (text, "lost in a run (after)");
    }
}

static void
test_stalls_mode (void)
{
  Sketch first = sketch_begin (), second = sketch_begin ();

  sketch_run (&first, 400, "main render_page");
  sketch_wait (&first, GPROF_SAMPLE_BLOCKED, 300, "main libc.so.6:read [blocked-in-read]");
  sketch_run (&second, 400, NULL);
  sketch_wait (&second, GPROF_SAMPLE_BLOCKED, 300, "[unsampled-wait]");
  sketch_note (&second, GPROF_NOTE_METADATA, "mode", "stalls");

  g_autoptr (GprofDiff) diff = compare_one_each (&first, &second);
  g_autofree char *text = gprof_diff_text (diff, &layout);
  assert_contains (text, "A run (after) sampled only its stalls");
  g_assert_cmpuint (diff->changes->len, ==, 1);
  g_assert_cmpint (g_array_index (diff->changes, GprofChange, 0).subject, ==, GPROF_SUBJECT_CPU);
  g_assert_cmpfloat (gprof_change_get_size (&g_array_index (diff->changes, GprofChange, 0)), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/diff/like-sides-seldom-raise-an-alarm", test_false_alarms);
  g_test_add_func ("/diff/a-slower-function-comes-first", test_slowdown);
  g_test_add_func ("/diff/p-values-are-those-of-the-tables", test_distributions);
  g_test_add_func ("/diff/rebuilt-binaries-compare", test_rebuilt);
  g_test_add_func ("/diff/unlike-recordings-get-warnings", test_warnings);
  g_test_add_func ("/diff/missing-threads-and-children-get-warnings", test_missing_parts);
  g_test_add_func ("/diff/unsampled-time-is-no-gain", test_stalls_mode);
  return g_test_run ();
}
