#include "gather/profile/gprof-select-private.h"
#include "gather/tools/compare/gprof-gate-private.h"
#include "gprof-fixtures.h"
#include "sketch.h"

#define PASS GPROF_VERDICT_PASS
#define FAIL GPROF_VERDICT_FAIL
#define UNKNOWN GPROF_VERDICT_UNKNOWN

/* LIMITS are between semicolons. */
static void
check (GprofProfile *profile, const char *limits, GprofVerdict expected, const char *explanation)
{
  g_autoptr (GPtrArray) parsed = g_ptr_array_new_with_free_func ((GDestroyNotify) gprof_limit_free);
  g_auto (GStrv) texts = g_strsplit (limits, ";", -1);
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  for (char **limit = texts; *limit != NULL; limit++)
    {
      g_ptr_array_add (parsed, gprof_limit_parse (*limit, &error));
      g_assert_no_error (error);
    }
  if (gprof_gate_judge (profile, parsed, &(GprofLayout){ GPROF_DEFAULT_ROWS }, &text) != expected)
    g_error ("Expected verdict %d, but:\n%s", expected, text);
  assert_contains (text, explanation);
}

/* 20 loads of 1 to 20 ms, each in a frame, after a start-up of 40 ms. */
static Sketch
sketch_whole_run (void)
{
  Sketch sketch = sketch_begin ();

  sketch_run (&sketch, 40, "main set_up");
  sketch_mark (&sketch, "Startup", "Process", 40, GPROF_MARKER_INTERVAL);
  for (int i = 1; i <= 20; i++)
    {
      sketch_run (&sketch, i, DISPATCH "parse Tree<int>::walk parse");
      sketch_mark (&sketch, "io:load v1.2", "io", i, GPROF_MARKER_INTERVAL);
      sketch_frame (&sketch, i);
    }
  sketch_mark (&sketch, "miss", "io", 0, GPROF_MARKER_INSTANT);
  sketch_note (&sketch, GPROF_NOTE_METADATA, "stall-threshold", "50ms");
  return sketch;
}

static void
test_whole_run (void)
{
  Sketch sketch = sketch_whole_run ();
  g_autoptr (GprofProfile) run = sketch_finish (&sketch);

  check (run, "stalls.count>0;stalls.total>0;stalls.worst>50ms", PASS, "measured 0");
  check (run, "frames.p95>19ms", PASS, "19.000 ms");
  check (run, " frames.p95 >= 19 ms ", FAIL, "parse");
  check (run, "frames.late>3", FAIL, "measured 4");
  check (run, "frames.count<20;frames.p50>10ms;frames.worst>20ms", PASS, "");
  check (run, "frames.count<=20", FAIL, "");
  check (run, "startup>39ms", FAIL, "set_up");
  check (run, "startup>0.04s;cpu>250ms", PASS, "");
  check (run, "cpu>249ms", FAIL, "parse");
  check (run, "marker:io:load v1.2.total>209ms", FAIL, "210.000 ms");
  check (run, "marker:miss.count>1", PASS, "");
  check (run, "function:parse.total>210ms;function:Tree<int>::walk.self>0", PASS, "");
  check (run, "function:Tree<int>::walk.total>209ms", FAIL, "210 ms (100%)");
}

static void
test_one_group (void)
{
  Sketch sketch = sketch_whole_run ();

  for (int i = 0; i < 2; i++)
    {
      sketch_run (&sketch, 60, DISPATCH "sort");
      sketch_stall (&sketch, 60, "idle", "sort");
    }
  sketch_run (&sketch, 300, DISPATCH "libmine.so.1:+0x1");
  sketch_stall (&sketch, 300, "timeout", NULL);

  g_autoptr (GprofProfile) run = sketch_finish (&sketch);
  check (run, "group:1|computation|idle|sort.count>1", FAIL, "120 ms in 2 stalls");
  check (run, "group:1|computation|idle|sort.count>2;group:1|computation|idle|sort.worst>60ms", PASS, "");
  check (run, "group:1|computation|idle|mended.count>0;group:1|read|idle|sort.total>0", PASS, "measured 0");
  check (run, "group:1|computation|idle|mended.worst>10ms", UNKNOWN, "were not recorded");
  check (run, "group:1|computation|timeout|stripped.count>0", UNKNOWN, "lack of symbols");
  check (run, "group:1|computation|timeout|stripped.total>300ms", PASS, "");
}

static void
test_absent_things (void)
{
  Sketch sketch = sketch_whole_run ();
  g_autoptr (GprofProfile) run = sketch_finish (&sketch);
  g_autoptr (GprofProfile) empty = gprof_fixture_empty ();

  check (run, "marker:laod.p95>1s", UNKNOWN, "no marker");
  check (run, "marker:laod.count>0", UNKNOWN, "no marker");
  check (run, "marker:miss.p95>1s", UNKNOWN, "instant");
  check (run, "function:prase.total>1s", UNKNOWN, "misspelt");
  check (run, "stalls.worst>20ms", UNKNOWN, "GPROF_STALL");
  check (run, "stalls.count>0;marker:laod.count>0;cpu>1s", UNKNOWN, "");
  check (run, "marker:laod.count>0;cpu>1ms;marker:laod.count>0", FAIL, "");
  check (empty, "stalls.count>0", UNKNOWN, "no main loop");
  check (empty, "frames.late>0", UNKNOWN, "no frame");
  check (empty, "startup>1s", UNKNOWN, "no start-up");
  check (empty, "cpu>1s", UNKNOWN, "no samples");
}

static void
test_unwatched_loop (void)
{
  Sketch unwatched = sketch_begin (), switched_off = sketch_begin (), watched = sketch_whole_run ();

  sketch_run (&switched_off, 100, "main");
  sketch_note (&switched_off, GPROF_NOTE_METADATA, "stall-threshold", "0us");
  unwatched.has_loop = FALSE;
  sketch_run (&unwatched, 100, "main");
  sketch_thread (&watched, "worker");
  sketch_run (&watched, 10, "work");

  g_autoptr (GprofProfile) blind = sketch_finish (&switched_off);
  g_autoptr (GprofProfile) plain = sketch_finish (&unwatched);
  g_autoptr (GprofProfile) run = sketch_finish (&watched);
  g_autoptr (GprofProfile) worker =
      gprof_select (run, &(GprofSelection){ .threads = (char *[]){ "worker", NULL } }, NULL);
  check (blind, "stalls.count>0", UNKNOWN, "no main loop");
  check (plain, "stalls.count>0", UNKNOWN, "no main loop");
  check (worker, "stalls.count>0", UNKNOWN, "no main loop");
}

static void
check_gap (Sketch *sketch, const char *reason, GprofVerdict of_later_part)
{
  g_autoptr (GprofProfile) run = sketch_finish (sketch);
  g_autoptr (GprofProfile) later = gprof_select (run, &(GprofSelection){ .last = MS (5) }, NULL);

  check (run, "stalls.count>0", UNKNOWN, reason);
  check (run, "frames.p95>1s", UNKNOWN, reason);
  check (run, "frames.p95>1ms", UNKNOWN, reason);
  check (run, "function:parse.self>1s", UNKNOWN, reason);
  check (run, "frames.count<21", UNKNOWN, reason);
  check (run, "frames.worst>19ms", FAIL, "");
  check (run, "frames.count<20;startup>1s", PASS, "");
  check (later, "stalls.count>0", of_later_part, "");
}

static void
test_gaps (void)
{
  Sketch wrapped = sketch_whole_run (), overtaken = sketch_whole_run (), paused = sketch_whole_run ();
  Sketch combined = sketch_whole_run ();

  sketch_note (&wrapped, GPROF_NOTE_LOST_RECORDS, "recycled", "");
  check_gap (&wrapped, "wrapped", PASS);
  sketch_note (&overtaken, GPROF_NOTE_LOST_RECORDS, "overtaken", "");
  check_gap (&overtaken, "overtaken", UNKNOWN);
  sketch_note (&combined, GPROF_NOTE_WARNING, "capture-gap", "");
  check_gap (&combined, "capture-gap", UNKNOWN);
  paused.now += MS (100);
  sketch_mark (&paused, "Profiler paused", "Profiler", 100, GPROF_MARKER_INTERVAL);
  sketch_run (&paused, 10, "main");
  check_gap (&paused, "paused", PASS);
}

static void
test_time_without_stacks (void)
{
  Sketch sketch = sketch_whole_run ();

  sketch_run (&sketch, 10, NULL);
  sketch_run (&sketch, 5, "<truncated> deep");

  g_autoptr (GprofProfile) run = sketch_finish (&sketch);
  check (run, "function:set_up.self>49ms", UNKNOWN, "10.0 ms of CPU time");
  check (run, "function:set_up.total>54ms", UNKNOWN, "15.0 ms of CPU time");
  check (run, "function:set_up.self>50ms;function:set_up.total>55ms", PASS, "");
  check (run, "function:set_up.total>39ms", FAIL, "");
}

static void
test_open_markers (void)
{
  Sketch sketch = sketch_whole_run ();

  sketch_mark (&sketch, "io:load v1.2", "io", 0, GPROF_MARKER_ORPHAN);
  sketch_mark (&sketch, "download", "net", 30, GPROF_MARKER_UNFINISHED);

  g_autoptr (GprofProfile) run = sketch_finish (&sketch);
  check (run, "marker:download.p95>29ms", FAIL, "");
  check (run, "marker:download.p95>1s", UNKNOWN, "had not ended");
  check (run, "marker:download.total>1s", UNKNOWN, "had not ended");
  check (run, "marker:io:load v1.2.worst>1s", UNKNOWN, "start");
  check (run, "marker:io:load v1.2.p50>11ms;marker:download.count>1", PASS, "");
}

static void
test_bad_limits (void)
{
  static const char *const limits[] = {
    "group:sort.count>0",
    "group:0|read|idle|f.count>0",
    "group:1|reed|idle|f.count>0",
    "",
    "stalls.count",
    "stalls>0",
    "stall.count>0",
    "stalls.late>0",
    "stalls.count>1ms",
    "stalls.count>-1",
    "stalls.count=0",
    "stalls.count>",
    "stalls.count<0",
    "frames.p95>16",
    "frames.p95>16,5ms",
    "frames.x.p95>1s",
    "startup.p95>1s",
    "marker:.p95>1s",
    "marker:load>1s",
    "marker.load.p95>1s",
    "function:f.p95>1s",
    "stalls.count>>1",
    "\377>1",
  };

  for (guint i = 0; i < G_N_ELEMENTS (limits); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (gprof_limit_parse (limits[i], &error));
      g_assert_true (g_utf8_validate (error->message, -1, NULL));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/gate/a-whole-run-is-judged-exactly", test_whole_run);
  g_test_add_func ("/gate/one-group-of-stalls", test_one_group);
  g_test_add_func ("/gate/what-never-occurred-does-not-pass", test_absent_things);
  g_test_add_func ("/gate/an-unwatched-loop-does-not-pass", test_unwatched_loop);
  g_test_add_func ("/gate/missing-records-leave-only-certain-verdicts", test_gaps);
  g_test_add_func ("/gate/time-without-stacks-may-be-anybodys", test_time_without_stacks);
  g_test_add_func ("/gate/open-markers-may-be-of-any-length", test_open_markers);
  g_test_add_func ("/gate/bad-limits-are-refused", test_bad_limits);
  return g_test_run ();
}
