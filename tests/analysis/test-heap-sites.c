/* What becomes of a heap after it is recorded: in derived profiles, the report, gates and comparisons. */

#include "gather/profile/gprof-redact-private.h"
#include "gather/profile/gprof-select-private.h"
#include "gather/report/gprof-heap-sites-private.h"
#include "gather/tools/combine/gprof-combine-private.h"
#include "gather/tools/compare/gprof-diff-private.h"
#include "gather/tools/compare/gprof-gate-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-fixtures.h"
#include "heap-sketch.h"

#define N_SEEDS 100
#define SITE DISPATCH "on_tick store" G_MALLOC

static const GprofLayout layout = { .rows = GPROF_DEFAULT_ROWS };

static double
sum_live (GprofProfile *profile)
{
  g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (profile);

  return gprof_analysis_get_heap (analysis)->live.value;
}

typedef struct
{
  const char *name;
  GprofPattern pattern;
  /* In a heap that is watched for 10 s. */
  double from, to, bytes;
  guint size;
  Keeping keeping;
  double lifetime;
} Scene;

static const Scene scenes[] = {
  { "leak", GPROF_PATTERN_GROWING, 0, 10, 20 * MIB, 200 },
  { "leak-of-large-blocks", GPROF_PATTERN_GROWING, 0, 10, 20 * MIB, 1 << 20 },
  { "leak-that-begins-late", GPROF_PATTERN_GROWING, 6, 10, 20 * MIB, 200 },
  { "leak-before-a-quiet-end", GPROF_PATTERN_GROWING, 1, 8.5, 20 * MIB, 200 },
  { "start-up", GPROF_PATTERN_EARLY, 0, 2, 20 * MIB, 200 },
  { "cache-that-filled", GPROF_PATTERN_SETTLED, 0, 7, 20 * MIB, 200 },
  { "one-late-burst", GPROF_PATTERN_RECENT, 9, 9.2, 20 * MIB, 200 },
  { "short-lived", GPROF_PATTERN_RECENT, 0, 10, 200 * MIB, 200, KEEP_FOR_A_TIME, 0.1 },
  { "cache-that-evicts-the-oldest", GPROF_PATTERN_RECENT, 0, 10, 50 * MIB, 200, KEEP_FOR_A_TIME, 5 },
  { "cache-that-evicts-at-random", GPROF_PATTERN_UNCLEAR, 0, 10, 200 * MIB, 200, KEEP_AT_RANDOM, 3.5 },
};

static void
test_pattern (gconstpointer data)
{
  const Scene *scene = data;

  for (guint seed = 0; seed < N_SEEDS; seed++)
    {
      HeapSketch sketch = heap_sketch_begin (seed, 10, (GprofHeap){ 0 });

      heap_sketch_allocate (&sketch, SITE, scene->from, scene->to, scene->bytes, scene->size, scene->keeping,
                            scene->lifetime);

      g_autoptr (GprofProfile) profile = heap_sketch_finish (&sketch);
      g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (profile);
      const GprofSite *site = gprof_analysis_get_heap (analysis)->sites->pdata[0];
      g_assert_cmpstr (gprof_pattern_get_id (site->ages.pattern), ==, gprof_pattern_get_id (scene->pattern));
      if (gprof_site_grows (site))
        g_assert_cmpfloat_with_epsilon (site->ages.per_second / (scene->bytes / (scene->to - scene->from)), 1,
                                        0.3);
    }
}

static void
test_errors_hold_19_times_in_20 (void)
{
  guint n_live = 0, n_total = 0, n_runs = 400;

  for (guint seed = 0; seed < n_runs; seed++)
    {
      HeapSketch sketch = heap_sketch_begin (seed, 10, (GprofHeap){ 0 });

      heap_sketch_allocate (&sketch, SITE, 0, 10, 8 * MIB, 128, KEEP_FOR_EVER, 0);
      heap_sketch_allocate (&sketch, "main other", 0, 10, 12 * MIB, 1 << 16, KEEP_FOR_EVER, 0);

      g_autoptr (GprofProfile) profile = heap_sketch_finish (&sketch);
      g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (profile);
      const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);
      n_live += fabs (heap->live.value - 20 * MIB) <= gprof_estimate_get_error (heap->live);
      n_total += fabs (heap->total.value - 20 * MIB) <= gprof_estimate_get_error (heap->total);
    }
  /* 382 are expected, with a standard deviation of 4. */
  g_assert_cmpfloat_with_epsilon (n_live, 382, 13);
  g_assert_cmpfloat_with_epsilon (n_total, 382, 13);
}

static void
test_report (void)
{
  g_autoptr (GprofProfile) profile = heap_sketch_fixture ();
  g_autofree char *text = gprof_report_text (profile, &layout);
  g_autofree char *summary = gprof_report_summary (profile, &layout);

  assert_golden (text, "heap.txt");
  assert_contains (summary, "remember_row (app.c:123) seems to leak");
}

static char *
report (HeapSketch *sketch)
{
  g_autoptr (GprofProfile) profile = heap_sketch_finish (sketch);
  g_autofree char *text = gprof_report_text (profile, &layout);
  g_autoptr (GRegex) breaks = g_regex_new ("\\s+", 0, 0, NULL);

  return g_regex_replace_literal (breaks, text, -1, 0, " ", 0, NULL);
}

static void
test_a_leak_shows_through_other_uses_of_its_line (void)
{
  HeapSketch sketch = heap_sketch_begin (1, 10, (GprofHeap){ 0 });

  heap_sketch_allocate (&sketch, "main set_up store xmalloc", 0, 1, 100 * MIB, 200, KEEP_FOR_EVER, 0);
  heap_sketch_allocate (&sketch, DISPATCH "on_click store xmalloc", 0, 10, 20 * MIB, 200, KEEP_FOR_EVER, 0);
  heap_sketch_allocate (&sketch, DISPATCH "on_draw store xmalloc", 0, 10, 2000 * MIB, 200, KEEP_FOR_A_TIME,
                        0.02);

  g_autofree char *text = report (&sketch);
  assert_contains (text, "Verdict store (app.c:53) seems to leak");
  assert_contains (text, "store app.c:53 on_click");
}

static void
test_a_librarys_own_growth (void)
{
  HeapSketch sketch = heap_sketch_begin (1, 10, (GprofHeap){ 0 });

  heap_sketch_allocate (&sketch,
                        DISPATCH "libgprof-recorder.so:run_task libgio-2.0.so.0:g_file_read" G_MALLOC, 0, 10,
                        20 * MIB, 200, KEEP_FOR_EVER, 0);

  g_autofree char *text = report (&sketch);
  assert_contains (text, "may just be unfinished, keeps adding to the heap");
  assert_contains (text, "from g_file_read (libgio-2.0.so.0)");
  assert_lacks (text, "seems to leak");
}

static void
test_no_leak_is_claimed (void)
{
  HeapSketch steady = heap_sketch_begin (1, 10, (GprofHeap){ .has_objects = TRUE });
  HeapSketch brief = heap_sketch_begin (1, 0.9, (GprofHeap){ 0 });
  HeapSketch late = heap_sketch_begin (1, 10, (GprofHeap){ .in_use = 51 << 20, .in_use_at_start = 50 << 20 });
  HeapSketch starting = heap_sketch_begin (1, 10, (GprofHeap){ 0 });

  heap_sketch_allocate (&steady, SITE, 0, 1, 20 * MIB, 200, KEEP_FOR_EVER, 0);
  for (guint i = 0; i < 10; i++)
    {
      g_autofree char *frames = g_strdup_printf (DISPATCH "open_page_%u" NEW_OBJECT, i);

      heap_sketch_create (&steady, frames, i + 0.9, i + 0.9, "GtkLabel", 100);
    }
  heap_sketch_allocate (&brief, SITE, 0, 0.9, 20 * MIB, 200, KEEP_FOR_EVER, 0);
  heap_sketch_allocate (&late, SITE, 0, 10, 20 * MIB, 200, KEEP_FOR_EVER, 0);
  heap_sketch_allocate (&starting, SITE, 0, 9.5, 20 * MIB, 200, KEEP_FOR_EVER, 0);
  starting.sketch.now = MS (9500);
  sketch_mark (&starting.sketch, "Startup", "Process", 9500, GPROF_MARKER_INTERVAL);

  g_autofree char *of_steady = report (&steady), *of_brief = report (&brief), *of_late = report (&late),
                  *of_starting = report (&starting);
  assert_contains (of_steady, "No line of code kept adding to the heap in 10.00 s");
  assert_contains (of_brief, "too short a time");
  assert_contains (of_late, "store (app.c:53): may replace older");
  assert_contains (of_starting, "too short a time");
  assert_lacks (of_steady, "leak");
  assert_lacks (of_brief, "leak");
  assert_lacks (of_late, "leak");
  assert_lacks (of_starting, "leak");
}

static void
add_growth (Sketch *sketch)
{
  gint64 times[20];
  double bytes[20];

  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    {
      times[i] = MS (500 * i);
      bytes[i] = i * MIB;
    }
  gprof_builder_add_series (sketch->builder, &(GprofSeries){ GPROF_SERIES_NAME_ANONYMOUS, 0, GPROF_UNIT_BYTES,
                                                             TRUE, G_N_ELEMENTS (times), times, bytes });
}

static void
test_growth_that_no_site_explains (void)
{
  HeapSketch mapped = heap_sketch_begin (1, 10, (GprofHeap){ 0 });
  HeapSketch enlarged = heap_sketch_begin (1, 10, (GprofHeap){ 0 });

  add_growth (&mapped.sketch);
  add_growth (&enlarged.sketch);
  heap_sketch_allocate (&enlarged, SITE, 9, 9, 16 * MIB, 16 << 20, KEEP_FOR_EVER, 0);

  g_autofree char *of_mapped = report (&mapped), *of_enlarged = report (&enlarged);
  assert_contains (of_mapped, "Memory grew, but no line");
  assert_contains (of_mapped, "memory that does not come from malloc, or gaps");
  assert_contains (of_enlarged, "a block that store (app.c:53) keeps enlarging, which has 16 MiB now");
}

static GprofProfile *
read_text (const char *text, GError **error)
{
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_data (text, -1, NULL);

  return gprof_read_profile_from_stream (stream, NULL, error);
}

#define SAME(get, member, ...)                                                                               \
  g_assert_cmpint (get (a, __VA_ARGS__)->member, ==, get (b, __VA_ARGS__)->member)

static void
test_it_reads_back_whole (void)
{
  g_autoptr (GprofProfile) a = heap_sketch_fixture ();
  g_autoptr (GBytes) bytes = gprof_fixture_export (a, "gecko", NULL);
  g_autoptr (GprofProfile) b = read_text (g_bytes_get_data (bytes, NULL), NULL);
  const GprofHeap *heap = gprof_profile_get_heap (a, 0);
  g_autofree char *first = gprof_report_json (a), *second = gprof_report_json (b);

  /* That has every member of the heap itself. */
  g_assert_cmpstr (first, ==, second);
  for (guint32 i = 0; i < heap->n_blocks; i++)
    g_assert_cmpmem (gprof_profile_get_heap_block (a, 0, i), sizeof (GprofHeapBlock),
                     gprof_profile_get_heap_block (b, 0, i), sizeof (GprofHeapBlock));
  for (guint32 i = 0; i < heap->n_totals; i++)
    {
      SAME (gprof_profile_get_heap_total, bytes, 0, i);
      SAME (gprof_profile_get_heap_total, count, 0, i);
      SAME (gprof_profile_get_heap_total, n_samples, 0, i);
      SAME (gprof_profile_get_heap_total, stack, 0, i);
    }
  for (guint32 i = 0; i < heap->n_objects; i++)
    {
      SAME (gprof_profile_get_heap_objects, time, 0, i);
      SAME (gprof_profile_get_heap_objects, count, 0, i);
      SAME (gprof_profile_get_heap_objects, stack, 0, i);
    }
}

static void
test_a_damaged_heap_is_refused (void)
{
  static const char *const edits[][3] = {
    { "\"heaps\":[{\"process\":0", "\"heaps\":[{\"process\":1", "heaps[0].process" },
    { "\"process\":0,\"start\":0,", "\"process\":0,\"start\":99999,", "ends before it starts" },
    { "\"size\":[1024", "\"size\":[\"18446744073709551615\"", "the heap is too large" },
    { "\"count\":[1,1,", "\"count\":[4294967295,1,", "the heap is too large" },
    { "\"size\":[1024,", "\"size\":[", "blocks.size" },
  };
  g_autoptr (GprofProfile) profile = heap_sketch_fixture ();
  g_autoptr (GBytes) bytes = gprof_fixture_export (profile, "gecko", NULL);

  for (guint i = 0; i < G_N_ELEMENTS (edits); i++)
    {
      g_autoptr (GString) text = g_string_new (g_bytes_get_data (bytes, NULL));
      g_autoptr (GError) error = NULL;

      g_assert_cmpuint (g_string_replace (text, edits[i][0], edits[i][1], 1), ==, 1);
      g_assert_null (read_text (text->str, &error));
      assert_contains (error->message, edits[i][2]);
    }
}

static void
test_selection_and_redaction (void)
{
  g_autoptr (GprofProfile) whole = heap_sketch_fixture ();
  g_autoptr (GprofProfile) late =
      gprof_select (whole, &(GprofSelection){ .has_start = TRUE, .start = MS (5000) }, NULL);
  g_autoptr (GprofProfile) saved =
      gprof_select (whole, &(GprofSelection){ .is_automatic = TRUE, .last = MS (500) }, NULL);
  g_autoptr (GprofProfile) of_thread =
      gprof_select (whole, &(GprofSelection){ .threads = (char *[]){ "main", NULL } }, NULL);
  g_autoptr (GprofProfile) redacted = gprof_redact (whole);
  g_autofree char *of_late = gprof_report_text (late, &layout), *of_redacted = gprof_report_json (redacted);

  g_assert_cmpfloat (sum_live (late), ==, 11 * MIB);
  assert_contains (of_late, "live from the selected time");
  assert_contains (of_late, "Live objects: 1500\n");
  assert_lacks (of_late, "Allocated in all");
  g_assert_cmpfloat (sum_live (saved), ==, sum_live (whole));
  g_assert_cmpfloat (sum_live (of_thread), ==, sum_live (whole));
  g_assert_cmpuint (gprof_profile_get_heap (of_thread, 0)->n_totals, ==, 4);
  g_assert_cmpfloat (sum_live (redacted), ==, sum_live (whole));
  assert_contains (of_redacted, "GtkLabel");
  assert_lacks (of_redacted, "anna");
}

/* A program with a large start-up cost, captured after SECONDS. */
static GprofProfile *
capture (guint seed, double seconds, double leak)
{
  HeapSketch sketch = heap_sketch_begin (seed, seconds, (GprofHeap){ .has_objects = TRUE });

  heap_sketch_allocate (&sketch, "main set_up", 0, 1, 200 * MIB, 200, KEEP_FOR_EVER, 0);
  heap_sketch_allocate (&sketch, SITE, 0, 10, leak, 200, KEEP_FOR_EVER, 0);
  heap_sketch_create (&sketch, SITE, 0, 10, "Row", (guint) (leak / MIB));
  return heap_sketch_finish (&sketch);
}

static void
test_combining_keeps_the_latest_heap (void)
{
  g_autoptr (GprofProfile) early = capture (1, 5, 20 * MIB), late = capture (1, 10, 20 * MIB),
                           other = capture (2, 10, 0);
  g_autoptr (GprofProfile) one = gprof_combine ((GprofProfile *[]){ late, early }, 2, NULL);
  g_autoptr (GprofProfile) two = gprof_combine ((GprofProfile *[]){ early, other, late }, 3, NULL);

  g_assert_cmpfloat (sum_live (one), ==, sum_live (late));
  g_assert_cmpfloat (sum_live (two), ==, sum_live (late) + sum_live (other));
  g_assert_cmpuint (gprof_profile_get_heap (two, 1)->process, ==, 1);
}

static GprofDiff *
compare (GprofProfile *first, GprofProfile *second)
{
  g_autoptr (GPtrArray) before = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) after = g_ptr_array_new_with_free_func (g_object_unref);

  g_ptr_array_add (before, first);
  g_ptr_array_add (after, second);
  return gprof_diff_new (before, after);
}

static const GprofChange *
find_change (GprofDiff *diff, GprofSubject subject, const char *name)
{
  for (guint i = 0;; i++)
    {
      g_assert_cmpuint (i, <, diff->changes->len);

      const GprofChange *change = &g_array_index (diff->changes, GprofChange, i);
      if (change->subject == subject && g_strcmp0 (change->name, name) == 0)
        return change;
    }
}

static void
test_diff_of_one_process (void)
{
  g_autoptr (GprofDiff) diff = compare (capture (1, 5, 20 * MIB), capture (1, 10, 20 * MIB));
  const GprofChange *all = find_change (diff, GPROF_SUBJECT_HEAP, NULL);
  g_autofree char *text = gprof_diff_text (diff, &layout);

  /* That of the 160 new samples alone. The 3,400 that both have would make it 5 MiB. */
  g_assert_cmpfloat_with_epsilon (all->noise.standard_error, 0.8 * MIB, 0.15 * MIB);
  g_assert_true (all->is_real && find_change (diff, GPROF_SUBJECT_SITE, "store")->is_real);
  g_assert_cmpfloat (gprof_change_get_size (find_change (diff, GPROF_SUBJECT_SITE, "set_up")), ==, 0);
  g_assert_cmpfloat (gprof_change_get_size (find_change (diff, GPROF_SUBJECT_OBJECTS, "Row")), ==, 10);
  assert_contains (text, "captures of one process");
  assert_contains (text, "exact  objects:Row.live");
}

static void
test_diff_of_two_builds (void)
{
  g_autoptr (GprofDiff) mended = compare (capture (1, 10, 20 * MIB), capture (2, 10, 0));
  g_autoptr (GprofDiff) lopsided = compare (gprof_fixture_full (), capture (2, 10, 0));
  g_autofree char *json = gprof_diff_json (mended), *of_lopsided = gprof_diff_text (lopsided, &layout);
  guint n_alarms = 0;

  g_assert_true (find_change (mended, GPROF_SUBJECT_SITE, "store")->is_real);
  g_assert_cmpfloat (gprof_change_get_size (find_change (mended, GPROF_SUBJECT_OBJECTS, "Row")), ==, -20);
  assert_contains (json, "\"figure\" : \"heap.live\"");
  assert_contains (json, "\"unit\" : \"bytes\"");
  assert_contains (of_lopsided, "Only one side (after) watched the heap");
  assert_lacks (of_lopsided, "Live memory");
  for (guint seed = 0; seed < 2 * 40; seed += 2)
    {
      g_autoptr (GprofDiff) alike = compare (capture (seed, 10, 20 * MIB), capture (seed + 1, 10, 20 * MIB));

      n_alarms += g_array_index (alike->changes, GprofChange, 0).is_real;
    }
  g_assert_cmpuint (n_alarms, <=, 2);
}

static void
check (GprofProfile *profile, const char *limit, GprofVerdict expected, const char *explanation)
{
  g_autoptr (GPtrArray) limits = g_ptr_array_new_with_free_func ((GDestroyNotify) gprof_limit_free);
  g_autofree char *text = NULL;

  g_ptr_array_add (limits, gprof_limit_parse (limit, NULL));
  if (gprof_gate_judge (profile, limits, &layout, &text) != expected)
    g_error ("Expected verdict %d, but:\n%s", expected, text);
  assert_contains (text, explanation);
}

static void
test_gates (void)
{
  HeapSketch crowded = heap_sketch_begin (1, 10, (GprofHeap){ .has_objects = TRUE, .n_missed_objects = 7 });
  HeapSketch paused = heap_sketch_begin (1, 10, (GprofHeap){ 0 });
  HeapSketch plain = heap_sketch_begin (1, 10, (GprofHeap){ 0 });

  sketch_note (&crowded.sketch, GPROF_NOTE_LOST_RECORDS, "recycled", "");
  sketch_note (&paused.sketch, GPROF_NOTE_WARNING, GPROF_HIDDEN_PAUSE_KEY, "");

  g_autoptr (GprofProfile) run = heap_sketch_fixture (), without = gprof_fixture_full (),
                           missed = heap_sketch_finish (&crowded), uncounted = heap_sketch_finish (&plain),
                           with_pause = heap_sketch_finish (&paused);
  check (run, "heap.live>40M", GPROF_VERDICT_FAIL, "remember_row");
  check (run, "heap.live>54MiB", GPROF_VERDICT_PASS, "measured 51.1 MiB");
  check (run, "heap.live>52M", GPROF_VERDICT_UNKNOWN, "error of 2.28 MiB");
  check (run, "objects:GtkLabel.live>1050", GPROF_VERDICT_PASS, "measured 1050");
  check (run, "objects:GtkLabel.live>=1050", GPROF_VERDICT_FAIL, "1000 GtkLabel from add_label");
  check (run, "objects:GtkButton.live>0", GPROF_VERDICT_PASS, "misspelt");
  check (run, "objects:gtklabel.live>0", GPROF_VERDICT_UNKNOWN, "mean GtkLabel");
  check (missed, "objects:Row.live>6", GPROF_VERDICT_UNKNOWN, "7 in all");
  check (missed, "objects:Row.live>7", GPROF_VERDICT_PASS, "");
  check (missed, "heap.live>1M", GPROF_VERDICT_PASS, "");
  check (missed, "heap.live>1K", GPROF_VERDICT_UNKNOWN, "");
  check (uncounted, "objects:Row.live>0", GPROF_VERDICT_UNKNOWN, "not counted");
  check (with_pause, "heap.live>1G", GPROF_VERDICT_UNKNOWN, "paused");
  check (without, "heap.live>1G", GPROF_VERDICT_UNKNOWN, "--heap");
  g_assert_null (gprof_limit_parse ("heap.live>5ms", NULL));
  g_assert_null (gprof_limit_parse ("objects:Row.live>5M", NULL));
  g_assert_null (gprof_limit_parse ("objects.live>5", NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (scenes); i++)
    {
      g_autofree char *path = g_strconcat ("/heap/pattern/", scenes[i].name, NULL);

      g_test_add_data_func (path, &scenes[i], test_pattern);
    }
  g_test_add_func ("/heap/errors-hold-19-times-in-20", test_errors_hold_19_times_in_20);
  g_test_add_func ("/heap/a-leak-shows-through-other-uses-of-its-line",
                   test_a_leak_shows_through_other_uses_of_its_line);
  g_test_add_func ("/heap/no-leak-is-claimed", test_no_leak_is_claimed);
  g_test_add_func ("/heap/growth-that-no-site-explains", test_growth_that_no_site_explains);
  g_test_add_func ("/heap/it-reads-back-whole", test_it_reads_back_whole);
  g_test_add_func ("/heap/a-damaged-heap-is-refused", test_a_damaged_heap_is_refused);
  g_test_add_func ("/heap/selection-and-redaction", test_selection_and_redaction);
  g_test_add_func ("/heap/combining-keeps-the-latest-heap", test_combining_keeps_the_latest_heap);
  g_test_add_func ("/heap/diff-of-one-process", test_diff_of_one_process);
  g_test_add_func ("/heap/diff-of-two-builds", test_diff_of_two_builds);
  g_test_add_func ("/heap/gates", test_gates);
  g_test_add_func ("/heap/report", test_report);
  g_test_add_func ("/heap/a-librarys-own-growth-is-not-called-a-leak", test_a_librarys_own_growth);
  return g_test_run ();
}
