/* Uses the recording API of 1.0, and saves a profile to the file that is its argument. */

#include <gprof.h>

#if !GPROF_CHECK_VERSION(1, 0, 0) || !GPROF_CHECK_VERSION(0, 9, 9) || GPROF_CHECK_VERSION(99, 0, 0)
#error "GPROF_CHECK_VERSION is wrong"
#endif

static void
on_collect_metadata (GprofProfiler *profiler)
{
  gprof_profiler_set_metadata (profiler, "release", "1.0");
}

static void
on_gathered (GObject *profiler, GAsyncResult *result, gpointer loop)
{
  g_autoptr (GError) error = NULL;

  gprof_gather_finish (GPROF_PROFILER (profiler), result, &error);
  g_assert_no_error (error);
  g_main_loop_quit (loop);
}

static void
write_markers (void)
{
  guint payload = gprof_payload_declare ("Read", "file:path, size:bytes:Size", NULL);
  const GprofValue values[] = { { .text = "/a" }, { .integer = 7 } };
  GPROF_SCOPE ("stored", "scope");
  GPROF_LABEL ("label");

  gprof_mark ("stored", "plain");
  gprof_mark_with_stack ("stored", "stack");
  gprof_mark_printf ("stored", "printf", "%d", 42);
  gprof_mark_values (GPROF_MARK_DEFAULT, "stored", "values", payload, values);
  gprof_interval_end (gprof_mark_text (GPROF_MARK_BEGIN, "stored", "text", "words"));
  gprof_counter_set ("Stored", GPROF_UNIT_BYTES, 1024);
}

int
main (int argc, char **argv)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GFile) file = g_file_new_for_commandline_arg (argv[1]);

  gprof_attach (NULL);
  g_object_set (profiler, "interval", 2000, "buffer-size", (guint64) 1 << 20, "tick", "auto", "stall", 0,
                "stall-dir", NULL, "follow-children", FALSE, NULL);
  g_signal_connect (profiler, "collect-metadata", G_CALLBACK (on_collect_metadata), NULL);
  g_assert_true (gprof_profiler_start (profiler, NULL));
  write_markers ();
  g_assert_true (gprof_profiler_pause (profiler, NULL));
  gprof_mark ("stored", "paused");
  g_assert_true (gprof_profiler_resume (profiler, NULL));

  gprof_gather_async (profiler, NULL, file, g_variant_new_parsed ("{'last': <'1h'>}"), NULL, on_gathered,
                      loop);
  g_main_loop_run (loop);
  g_assert_true (gprof_profiler_stop (profiler, NULL));
  g_assert_cmpint (gprof_profiler_get_state (profiler), ==, GPROF_STATE_STOPPED);
  return 0;
}
