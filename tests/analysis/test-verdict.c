/* The sentences that open a report. */

#include "gprof-report.h"
#include "sketch.h"

/* KINDS are between spaces. SENTENCE is part of the first finding. */
static void
check (Sketch *sketch, const char *kinds, const char *sentence)
{
  g_autoptr (GprofProfile) profile = sketch_finish (sketch);
  g_autoptr (GprofReport) report = gprof_report_new (profile);
  g_autoptr (GString) found = g_string_new (NULL);

  for (guint32 i = 0; i < gprof_report_get_n_findings (report); i++)
    g_string_append_printf (found, "%s%s", i > 0 ? " " : "", gprof_report_get_finding (report, i)->kind);
  g_assert_cmpstr (found->str, ==, kinds);
  assert_contains (gprof_report_get_finding (report, 0)->text, sentence);
}

static Sketch
sketch_calm (void)
{
  Sketch sketch = sketch_begin ();

  sketch_run (&sketch, 10, DISPATCH "f");
  sketch_wait (&sketch, GPROF_SAMPLE_IDLE, 2990, POLL);
  return sketch;
}

static void
test_nothing_wrong (void)
{
  Sketch calm = sketch_calm (), wrapped = sketch_calm (), unwatched = sketch_begin ();

  check (&calm, "fine", "there was no stall in 3.00 s");
  sketch_note (&wrapped, GPROF_NOTE_LOST_RECORDS, "recycled", "");
  check (&wrapped, "unknown", "some of the run is missing");
  unwatched.has_loop = FALSE;
  sketch_run (&unwatched, 3000, "main f");
  check (&unwatched, "unknown", "cannot tell");
}

static void
test_stalls (void)
{
  static const char *const sources[] = { "a", "b", "c", "d" };
  Sketch sketch = sketch_calm ();

  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    {
      sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 100 + i, DISPATCH "f load [blocked-in-read]");
      sketch_stall (&sketch, 100 + i, sources[i], "f");
    }
  check (&sketch, "stalls stalls stalls",
         "1 stall (callback f, source \"d\") held the main loop for 103 ms, 100% of it inside load (100% "
         "waiting in a read).");
}

static void
test_freeze (void)
{
  for (int length = 100; length <= 3000; length += 2900)
    {
      Sketch sketch = sketch_calm ();

      sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, length,
                   DISPATCH "f libc.so.6:pthread_mutex_lock [blocked-in-futex]");
      sketch_mark (&sketch, "Stall", "Main loop", length, GPROF_MARKER_UNFINISHED);
      if (length == 100)
        check (&sketch, "stalls", "100 ms");
      else
        check (&sketch, "frozen", "loop (callback f) had been frozen for 3.00 s (100% waiting for a mutex)");
    }
}

static void
test_saturation (void)
{
  for (int rest = 1; rest <= 20; rest += 19)
    {
      Sketch sketch = sketch_calm ();

      for (int i = 0; i < 50; i++)
        {
          if (i > 0)
            sketch_wait (&sketch, GPROF_SAMPLE_IDLE, rest, POLL);
          sketch_run (&sketch, 60, DISPATCH "highlight");
          sketch_dispatch (&sketch, 60, "syntax", "highlight");
          sketch_stall (&sketch, 60, "syntax", "highlight");
        }
      sketch_wait (&sketch, GPROF_SAMPLE_IDLE, 5000, POLL);
      if (rest == 1)
        check (&sketch, "saturated",
               "saturated for 3.05 s, and idle for 49.0 ms of it; 98% of that time went to callback "
               "highlight, source \"syntax\", in 50 dispatches.");
      else
        check (&sketch, "stalls", "50 stalls");
    }
}

static void
test_software_gl (void)
{
  for (int is_software = FALSE; is_software <= TRUE; is_software++)
    {
      Sketch sketch = sketch_calm ();

      sketch_run (&sketch, 90,
                  is_software ? DISPATCH
                      "libgtk-4.so.1:gsk_renderer_render swrast_dri.so:+0x1 libc.so.6:memcpy"
                              : DISPATCH "libgtk-4.so.1:gsk_renderer_render iris_dri.so:+0x1");
      sketch_frame (&sketch, 90);
      sketch_stall (&sketch, 90, "", NULL);
      sketch_thread (&sketch, is_software ? "llvmpipe-0" : "pool");
      sketch_run (&sketch, 100, NULL);
      if (is_software)
        check (&sketch, "software-gl late-frames", "took 95% of the CPU time (190 ms)");
      else
        check (&sketch, "late-frames",
               "1 of 1 frames was late, and took 90.0 ms, 100% of it inside gsk_renderer_render (100% on the "
               "CPU).");
    }
}

static void
test_busy_machine (void)
{
  Sketch sketch = sketch_calm ();

  sketch_run (&sketch, 100, DISPATCH "f");
  sketch_wait (&sketch, GPROF_SAMPLE_RUNNABLE, 400, DISPATCH "f [waiting-for-a-CPU]");
  sketch_stall (&sketch, 500, "", "f");
  check (&sketch, "stalls busy-machine", "500 ms (20% on the CPU, 80% waiting for a CPU).");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/verdict/all-is-well-only-when-the-profile-can-tell", test_nothing_wrong);
  g_test_add_func ("/verdict/the-three-costliest-groups", test_stalls);
  g_test_add_func ("/verdict/a-long-unfinished-stall-is-a-freeze", test_freeze);
  g_test_add_func ("/verdict/a-saturated-loop-and-its-source", test_saturation);
  g_test_add_func ("/verdict/gl-in-software", test_software_gl);
  g_test_add_func ("/verdict/a-busy-machine", test_busy_machine);
  return g_test_run ();
}
