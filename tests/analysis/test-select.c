#include "gather/profile/gprof-select-private.h"
#include "gprof-error.h"
#include "gprof-fixtures.h"
#include "sketch.h"

#define LIST(...) ((char *[]){ __VA_ARGS__, NULL })

static GprofProfile *
select_from_fixture (GprofSelection selection, const char *range, GError **error)
{
  g_autoptr (GprofProfile) profile = gprof_fixture_full ();

  g_assert_true (range == NULL || gprof_selection_parse_range (&selection, range, NULL));
  return gprof_select (profile, &selection, error);
}

static gint64
sum (GprofProfile *profile, guint32 thread, GprofSampleState state)
{
  const GprofSamples *samples = gprof_profile_get_thread (profile, thread)->samples;
  gint64 time = 0;

  for (guint32 i = 0; i < samples->length; i++)
    time += samples->states[i] == state ? samples->durations[i] : 0;
  return time;
}

static gboolean
has_note (GprofProfile *profile, const char *key)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    if (g_str_equal (gprof_profile_get_note (profile, i)->key, key))
      return TRUE;
  return FALSE;
}

static void
test_range (void)
{
  g_autoptr (GprofProfile) part = select_from_fixture ((GprofSelection){ 0 }, "25ms..40ms", NULL);
  const GprofMarker *stall = gprof_profile_get_marker (part, 0, 0);

  g_assert_cmpint (sum (part, 0, GPROF_SAMPLE_IDLE), ==, MS (5));
  g_assert_cmpint (sum (part, 0, GPROF_SAMPLE_RUNNING), ==, MS (10));
  g_assert_cmpint (gprof_profile_get_info (part)->start, ==, MS (25));
  g_assert_cmpint (gprof_profile_get_info (part)->end, ==, MS (40));
  g_assert_cmpstr (stall->name, ==, "Stall");
  g_assert_cmpint (stall->end, ==, MS (150.5));
  g_assert_cmpuint (gprof_profile_get_n_processes (part), ==, 2);
  g_assert_cmpstr (gprof_profile_lookup_metadata (part, GPROF_NONE, "selection"), ==,
                   "--range 0.025s..0.04s");
}

static void
test_endings (void)
{
  g_autoptr (GprofProfile) whole = gprof_fixture_full ();
  g_autoptr (GprofProfile) part = select_from_fixture ((GprofSelection){ 0 }, "25ms..40ms", NULL);
  const GprofProcess *before = gprof_profile_get_process (whole, 1),
                     *after = gprof_profile_get_process (part, 1);

  g_assert_cmpint (before->ending, !=, GPROF_ENDING_NONE);
  g_assert_cmpint (before->end, >, MS (40));
  g_assert_cmpint (after->ending, ==, before->ending);
  g_assert_cmpint (after->ending_code, ==, before->ending_code);
}

static void
test_ticks_fit (void)
{
  Sketch sketch = sketch_begin ();

  sketch.interval = MS (4);
  sketch_run (&sketch, 40, "main work");

  /* The ticks at 8, 12 and 16 ms stand for 12 ms, and the one at 12 ms alone for 4. */
  g_autoptr (GprofProfile) whole = sketch_finish (&sketch);
  g_autoptr (GprofProfile) tight =
      gprof_select (whole, &(GprofSelection){ TRUE, TRUE, .start = MS (7), .end = MS (16.5) }, NULL);
  g_autoptr (GprofProfile) roomy =
      gprof_select (whole, &(GprofSelection){ TRUE, TRUE, .start = MS (9), .end = MS (15) }, NULL);
  g_assert_cmpint (sum (tight, 0, GPROF_SAMPLE_RUNNING), ==, MS (9.5));
  g_assert_cmpint (sum (roomy, 0, GPROF_SAMPLE_RUNNING), ==, MS (4));
}

static void
test_last (void)
{
  g_autoptr (GprofProfile) part = select_from_fixture ((GprofSelection){ 0 }, "-60ms..", NULL);
  g_autoptr (GprofProfile) more_than_all =
      select_from_fixture ((GprofSelection){ .last = MS (9000) }, NULL, NULL);

  g_assert_cmpint (sum (part, 0, GPROF_SAMPLE_BLOCKED), ==, MS (10.5));
  g_assert_false (has_note (part, "recycled"));
  g_assert_cmpint (sum (more_than_all, 0, GPROF_SAMPLE_RUNNING), ==, MS (100));
  g_assert_true (has_note (more_than_all, "recycled"));
}

static void
test_during (void)
{
  Sketch sketch = sketch_begin ();

  for (int i = 0; i < 3; i++)
    {
      sketch_run (&sketch, 7, "outside");
      sketch_run (&sketch, 10, "inside");
      sketch_mark (&sketch, "load", "io", 10, GPROF_MARKER_INTERVAL);
      sketch_mark (&sketch, "load", "io", 4, GPROF_MARKER_INTERVAL);
    }
  sketch_thread (&sketch, "worker");
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 51, "[blocked]");

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autoptr (GprofProfile) part = gprof_select (profile, &(GprofSelection){ .markers = LIST ("load") }, NULL);

  g_assert_cmpint (sum (part, 0, GPROF_SAMPLE_RUNNING), ==, MS (30));
  g_assert_cmpint (sum (part, 1, GPROF_SAMPLE_BLOCKED), ==, MS (30));
  for (guint32 i = 0; i < gprof_profile_get_n_functions (part); i++)
    g_assert_cmpstr (gprof_profile_get_function (part, i)->name, !=, "outside");
}

static void
test_threads_and_processes (void)
{
  g_autoptr (GprofProfile) workers =
      select_from_fixture ((GprofSelection){ .threads = LIST ("wor*", "pool") }, NULL, NULL);
  g_autoptr (GprofProfile) by_id =
      select_from_fixture ((GprofSelection){ .processes = LIST ("200") }, NULL, NULL);
  g_autoptr (GprofProfile) mains =
      select_from_fixture ((GprofSelection){ .threads = LIST ("main") }, NULL, NULL);

  g_assert_cmpuint (gprof_profile_get_n_threads (workers), ==, 2);
  g_assert_cmpuint (gprof_profile_get_n_processes (workers), ==, 1);
  g_assert_true (has_note (workers, GPROF_HIDDEN_PAUSE_KEY));
  g_assert_cmpuint (gprof_profile_get_n_processes (by_id), ==, 2);
  g_assert_false (has_note (by_id, GPROF_HIDDEN_PAUSE_KEY));
  g_assert_cmpuint (gprof_profile_get_n_threads (mains), ==, 3);
}

static void
assert_refused (GprofSelection selection, const char *range, const char *reason)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (select_from_fixture (selection, range, &error));
  g_assert_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION);
  assert_contains (error->message, reason);
}

static void
test_no_match (void)
{
  assert_refused ((GprofSelection){ .threads = LIST ("worker", "wroker") }, NULL, "pool, sandboxed, worker");
  assert_refused ((GprofSelection){ .threads = LIST ("\377") }, NULL, "No thread");
  assert_refused ((GprofSelection){ .processes = LIST ("7") }, NULL, "demo-app, demo-helper");
  assert_refused ((GprofSelection){ .markers = LIST ("cache miss") }, NULL, "download, load");
  assert_refused ((GprofSelection){ .markers = LIST ("load") }, "..50ms", "No interval marker");
  assert_refused ((GprofSelection){ .processes = LIST ("sandboxed") }, "..50ms", "None of the selected");
  assert_refused ((GprofSelection){ 0 }, "2s..5s", "covers 0s..0.2s");
}

static void
test_bad_ranges (void)
{
  static const char *const ranges[] = { "",      "..",         "2s",      "5s..2s", "2s..2s",
                                        "2..5s", "1s..2s..3s", "1s...5s", "-..",    "1,5s..2s" };

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_false (gprof_selection_parse_range (&(GprofSelection){ 0 }, ranges[i], &error));
      g_assert_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/select/a-range-cuts-waits-and-keeps-markers-whole", test_range);
  g_test_add_func ("/select/the-last-seconds-miss-nothing-that-was-recycled", test_last);
  g_test_add_func ("/select/during-counts-overlapping-markers-once", test_during);
  g_test_add_func ("/select/threads-and-processes-go-by-name-pattern-or-id", test_threads_and_processes);
  g_test_add_func ("/select/what-matches-nothing-says-what-there-is", test_no_match);
  g_test_add_func ("/select/bad-ranges-are-refused", test_bad_ranges);
  g_test_add_func ("/select/endings", test_endings);
  g_test_add_func ("/select/ticks-fit", test_ticks_fit);
  return g_test_run ();
}
