#include <unistd.h>

#include "gather/capture/gprof-capture-private.h"
#include "helpers.h"

#define STALE_NOTE "note stale-metadata="

static GprofState
get_state (void)
{
  return gprof_profiler_get_state (gprof_profiler_get_default ());
}

static void
assert_gathers (const char *path, const char *options)
{
  g_autoptr (GError) error = NULL;

  gather (path, options, &error);
  g_assert_no_error (error);
}

static int
read_milliseconds (const char *path)
{
  g_autofree char *text = read_text (path);

  return (int) g_ascii_strtoll (strstr (text, "milliseconds=") + strlen ("milliseconds="), NULL, 10);
}

/* The first case, while the profiler is still dormant. */
static void
test_gather_before_any_start_says_how_to_start (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (gather ("p.probe", NULL, &error));
  g_assert_error (error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED);
  assert_contains (error->message, "start");
  g_assert_cmpuint (count_entries ("."), ==, 0);
}

static void
test_plugin_loads_and_writes_on_the_worker (void)
{
  start_profiler ();
  assert_gathers ("p.probe", NULL);

  g_autofree char *text = read_text ("p.probe");
  assert_contains (text,
                   "loaded-on=gprof-gather\nwritten-on=gprof-gather\nown-context=1\nsignals-blocked=1\n");
  assert_contains (text, "note ring/used=");
  assert_contains (text, "note gather=");
}

static void
name_thread_in_metadata (GprofProfiler *profiler)
{
  gprof_profiler_set_metadata (profiler, "collected-on", gettid () == getpid () ? "main" : "another");
}

static gulong
on_collect (void (*handler) (GprofProfiler *))
{
  return g_signal_connect (gprof_profiler_get_default (), "collect-metadata", G_CALLBACK (handler), NULL);
}

static gpointer
gather_in_own_context (gpointer is_done)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  Outcome outcome;

  g_main_context_push_thread_default (context);
  begin_gather (&outcome, "p.probe", NULL, NULL);
  WAIT_UNTIL (outcome.is_done);
  g_main_context_pop_thread_default (context);

  g_assert_no_error (outcome.error);
  g_assert_true (outcome.thread == g_thread_self ());
  g_atomic_int_set ((int *) is_done, TRUE);
  return read_text ("p.probe");
}

static char *
gather_from_another_thread (gboolean main_loop_turns)
{
  int is_done = FALSE;
  GThread *thread = g_thread_new ("caller", gather_in_own_context, &is_done);

  WAIT_UNTIL (!main_loop_turns || g_atomic_int_get (&is_done));
  return g_thread_join (thread);
}

static void
test_metadata_comes_from_the_main_thread (void)
{
  gulong handler = on_collect (name_thread_in_metadata);
  g_autofree char *text = NULL;

  start_profiler ();
  /* On a loaded machine the main thread may miss its turn. */
  for (guint i = 0; i < 50 && (text == NULL || strstr (text, STALE_NOTE) != NULL); i++)
    {
      g_free (text);
      text = gather_from_another_thread (TRUE);
    }
  g_assert_null (strstr (text, STALE_NOTE));
  assert_contains (text, "note collected-on=main");
  g_signal_handler_disconnect (gprof_profiler_get_default (), handler);
}

static void
test_main_thread_may_wait_in_another_context (void)
{
  gulong handler = on_collect (name_thread_in_metadata);
  int is_done;

  start_profiler ();
  gprof_profiler_set_metadata (gprof_profiler_get_default (), "collected-on", "none");

  g_autofree char *text = gather_in_own_context (&is_done);
  g_assert_null (strstr (text, STALE_NOTE));
  assert_contains (text, "note collected-on=main");
  g_signal_handler_disconnect (gprof_profiler_get_default (), handler);
}

static void
test_silent_main_thread_gives_old_metadata (void)
{
  gulong handler = on_collect (name_thread_in_metadata);

  start_profiler ();
  gprof_profiler_set_metadata (gprof_profiler_get_default (), "collected-on", "none");

  g_autofree char *text = gather_from_another_thread (FALSE);
  assert_contains (text, STALE_NOTE);
  assert_contains (text, "note collected-on=none");
  g_signal_handler_disconnect (gprof_profiler_get_default (), handler);
}

static void
test_gather_leaves_the_users_state_alone (void)
{
  start_profiler ();
  g_assert_true (gprof_profiler_pause (gprof_profiler_get_default (), NULL));
  assert_gathers ("paused.probe", NULL);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_PAUSED);
  g_assert_true (gprof_profiler_stop (gprof_profiler_get_default (), NULL));
  assert_gathers ("stopped.probe", NULL);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_STOPPED);
}

static void
test_gathers_run_in_turn_up_to_the_limit (void)
{
  Outcome outcomes[GPROF_MAX_CAPTURES];
  g_autoptr (GError) error = NULL;

  start_profiler ();
  begin_gated_gather (&outcomes[0], "first.probe", NULL);
  for (guint i = 1; i < GPROF_MAX_CAPTURES; i++)
    begin_gather (&outcomes[i], "later.probe", NULL, NULL);
  g_assert_false (gather ("refused.probe", NULL, &error));
  g_assert_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT);
  g_assert_false (outcomes[1].is_done);

  g_unlink ("gate");
  for (guint i = 0; i < GPROF_MAX_CAPTURES; i++)
    {
      WAIT_UNTIL (outcomes[i].is_done);
      g_assert_no_error (outcomes[i].error);
      g_assert_cmpuint (outcomes[i].rank, ==, outcomes[0].rank + i);
    }
  assert_gathers ("next.probe", NULL);
}

static void
assert_ends_cancelled (Outcome *outcome, GCancellable *cancellable)
{
  g_cancellable_cancel (cancellable);
  WAIT_UNTIL (outcome->is_done);
  g_assert_error (outcome->error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_clear_error (&outcome->error);
}

static void
test_waiting_and_running_gathers_can_be_cancelled (void)
{
  g_autoptr (GCancellable) first = g_cancellable_new ();
  g_autoptr (GCancellable) second = g_cancellable_new ();
  Outcome running, waiting;

  start_profiler ();
  begin_gated_gather (&running, "running.probe", first);
  begin_gather (&waiting, "waiting.probe", NULL, second);
  assert_ends_cancelled (&waiting, second);
  begin_gather (&waiting, "too-late.probe", NULL, second);
  assert_ends_cancelled (&waiting, second);
  g_assert_false (running.is_done);
  assert_ends_cancelled (&running, first);

  g_unlink ("gate");
  g_assert_cmpuint (count_entries ("."), ==, 0);
}

static void
test_failures_are_clear_and_harm_nothing (void)
{
  static const struct
  {
    const char *exporter;
    const char *options;
    GprofError code;
    const char *words;
  } cases[] = {
    { "absent", "@a{sv} {}", GPROF_ERROR_UNKNOWN_EXPORTER, "gecko" },
    { "../probe", "@a{sv} {}", GPROF_ERROR_UNKNOWN_EXPORTER, "probe" },
    { "future", "@a{sv} {}", GPROF_ERROR_BAD_PLUGIN, "another version" },
    { "probe", "{'fail': <true>}", GPROF_ERROR_BAD_PLUGIN, "without saying why" },
    { "probe", "{'colour': <'red'>}", GPROF_ERROR_INVALID_OPTION, "colour" },
    { "probe", "{'blocks': <[1]>}", GPROF_ERROR_INVALID_OPTION, "whole number" },
    { "probe", "{'compress': <'maybe'>}", GPROF_ERROR_INVALID_OPTION, "maybe" },
    { "probe", "{'last': <'soon'>}", GPROF_ERROR_INVALID_OPTION, "soon" },
    { "probe", "{'last': <-1>}", GPROF_ERROR_INVALID_OPTION, "above zero" },
    { "probe", "{'last': <1.5>}", GPROF_ERROR_INVALID_OPTION, "last" },
    { "probe", "{'duration': <uint64 18446744073709551615>}", GPROF_ERROR_INVALID_OPTION, "duration" },
    { "probe", "{'duration': <'100000s'>}", GPROF_ERROR_LIMIT, "24 hours" },
    { "absent", "{'duration': <'3600s'>}", GPROF_ERROR_UNKNOWN_EXPORTER, "absent" },
  };
  g_autoptr (GFile) file = g_file_new_for_path ("old.probe");

  start_profiler ();
  g_assert_true (g_file_set_contents ("old.probe", "old", -1, NULL));
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      Outcome outcome = { 0 };

      gprof_gather_async (gprof_profiler_get_default (), cases[i].exporter, file,
                          g_variant_new_parsed (cases[i].options), NULL, keep_outcome, &outcome);
      g_assert_false (outcome.is_done);
      WAIT_UNTIL (outcome.is_done);
      g_assert_error (outcome.error, GPROF_ERROR, (int) cases[i].code);
      assert_contains (outcome.error->message, cases[i].words);
      g_error_free (outcome.error);
    }

  g_autoptr (GError) error = NULL;
  g_assert_false (gather ("missing/p.probe", NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);

  g_autofree char *text = read_text ("old.probe");
  g_assert_cmpstr (text, ==, "old");
  g_assert_cmpuint (count_entries ("."), ==, 1);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_RECORDING);
  assert_gathers ("old.probe", NULL);
}

static void
test_name_chooses_format_and_compression (void)
{
  start_profiler ();
  assert_gathers ("p.probe.gz", NULL);
  assert_gathers ("plain.probe.gz", "{'compress': <false>}");
  assert_gathers ("unknown.suffix", NULL);

  g_autofree char *compressed = read_text ("p.probe.gz");
  g_autofree char *plain = read_text ("plain.probe.gz");
  g_autofree char *fallback = read_text ("unknown.suffix");
  g_assert_true (g_str_has_prefix (compressed, "\x1f\x8b"));
  g_assert_true (g_str_has_prefix (plain, "loaded-on="));
  assert_contains (fallback, "preprocessedProfileVersion");
}

static void
test_last_keeps_the_end (void)
{
  start_profiler ();
  g_usleep (60000);
  assert_gathers ("text.probe", "{'last': <'20ms'>}");
  assert_gathers ("number.probe", "{'last': <30000>}");
  assert_gathers ("all.probe", "{'last': <'1000s'>}");
  g_assert_cmpint (read_milliseconds ("text.probe"), ==, 20);
  g_assert_cmpint (read_milliseconds ("number.probe"), ==, 30);
  g_assert_cmpint (read_milliseconds ("all.probe"), >=, 60);
}

static void
test_duration_stops_only_what_it_started (void)
{
  assert_gathers ("started.probe", "{'duration': <'50ms'>}");
  g_assert_cmpint (read_milliseconds ("started.probe"), >=, 50);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_STOPPED);

  start_profiler ();
  g_usleep (20000);
  assert_gathers ("running.probe", "{'duration': <'50ms'>}");
  g_assert_cmpint (read_milliseconds ("running.probe"), ==, 50);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_RECORDING);
}

static void
test_duration_lets_other_gathers_pass (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Outcome waiting;

  begin_gather (&waiting, "long.probe", "{'duration': <'3600s'>}", cancellable);
  WAIT_UNTIL (get_state () == GPROF_STATE_RECORDING);
  assert_gathers ("now.probe", NULL);
  assert_gathers ("short.probe", "{'duration': <'10ms'>}");
  g_assert_cmpint (get_state (), ==, GPROF_STATE_RECORDING);
  assert_ends_cancelled (&waiting, cancellable);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_STOPPED);
}

static void
test_start_during_a_duration_keeps_the_recording_going (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Outcome waiting;

  begin_gather (&waiting, "long.probe", "{'duration': <'3600s'>}", cancellable);
  /* The worker runs this once it has begun the other. */
  gather ("after.probe", NULL, NULL);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_RECORDING);
  start_profiler ();
  assert_ends_cancelled (&waiting, cancellable);
  g_assert_cmpint (get_state (), ==, GPROF_STATE_RECORDING);
}

static void
test_restart_before_its_turn_fails_a_gather (void)
{
  Outcome running, waiting;

  start_profiler ();
  begin_gated_gather (&running, "running.probe", NULL);
  begin_gather (&waiting, "waiting.probe", NULL, NULL);
  gprof_profiler_stop (gprof_profiler_get_default (), NULL);
  start_profiler ();
  g_unlink ("gate");
  WAIT_UNTIL (running.is_done && waiting.is_done);
  g_assert_no_error (running.error);
  g_assert_error (waiting.error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED);
  g_error_free (waiting.error);
}

static void
log_progress (const char *stage, double fraction, gpointer log)
{
  g_assert_cmpint (gettid (), ==, getpid ());
  g_string_append_printf (log, "%s %.0f\n", stage, fraction * 100);
}

static void
log_destroy (gpointer log)
{
  g_string_append (log, "freed");
}

static void
test_progress_reaches_the_callers_context (void)
{
  g_autoptr (GFile) file = g_file_new_for_path ("p.probe");
  g_autoptr (GString) log = g_string_new (NULL);
  Outcome outcome = { 0 };

  start_profiler ();
  gprof_gather_with_progress_async (gprof_profiler_get_default (), NULL, file,
                                    g_variant_new_parsed ("{'gate': <'gate'>}"), NULL, log_progress, log,
                                    log_destroy, keep_outcome, &outcome);
  WAIT_UNTIL (strstr (log->str, "export 0\n") != NULL && g_unlink ("gate") == 0);
  WAIT_UNTIL (outcome.is_done);
  g_assert_true (g_str_has_suffix (log->str, "export 100\nfreed"));
}

static guint64
read_memory (const char *wanted)
{
  g_autoptr (GVariant) report = gprof_profiler_dup_memory_report (gprof_profiler_get_default ());
  const char *path;
  guint64 bytes;

  for (gsize i = 0; i < g_variant_n_children (report); i++)
    {
      g_variant_get_child (report, i, "(&sts)", &path, &bytes, NULL);
      if (g_str_equal (path, wanted))
        return bytes;
    }
  g_error ("The report has no %s", wanted);
}

static void
test_memory_report_follows_a_gather (void)
{
  Outcome outcome;

  start_profiler ();
  begin_gated_gather (&outcome, "p.probe", NULL);
  g_assert_cmpuint (read_memory ("gather"), >, 0);
  g_unlink ("gate");
  WAIT_UNTIL (outcome.is_done);
  g_assert_cmpuint (read_memory ("gather") + read_memory ("symbols"), ==, 0);

  guint64 plugins = read_memory ("plugins");
  g_assert_cmpuint (plugins, >, 0);
  assert_gathers ("p.probe", NULL);
  g_assert_cmpuint (read_memory ("plugins"), ==, plugins);
}

int
main (int argc, char **argv)
{
  helpers_init (&argc, &argv);
  add_case ("/gather/gather-before-any-start-says-how-to-start",
            test_gather_before_any_start_says_how_to_start);
  add_case ("/gather/plugin-loads-and-writes-on-the-worker", test_plugin_loads_and_writes_on_the_worker);
  add_case ("/gather/metadata-comes-from-the-main-thread", test_metadata_comes_from_the_main_thread);
  add_case ("/gather/main-thread-may-wait-in-another-context", test_main_thread_may_wait_in_another_context);
  add_case ("/gather/silent-main-thread-gives-old-metadata", test_silent_main_thread_gives_old_metadata);
  add_case ("/gather/gather-leaves-the-users-state-alone", test_gather_leaves_the_users_state_alone);
  add_case ("/gather/gathers-run-in-turn-up-to-the-limit", test_gathers_run_in_turn_up_to_the_limit);
  add_case ("/gather/waiting-and-running-gathers-can-be-cancelled",
            test_waiting_and_running_gathers_can_be_cancelled);
  add_case ("/gather/failures-are-clear-and-harm-nothing", test_failures_are_clear_and_harm_nothing);
  add_case ("/gather/name-chooses-format-and-compression", test_name_chooses_format_and_compression);
  add_case ("/gather/last-keeps-the-end", test_last_keeps_the_end);
  add_case ("/gather/duration-stops-only-what-it-started", test_duration_stops_only_what_it_started);
  add_case ("/gather/duration-lets-other-gathers-pass", test_duration_lets_other_gathers_pass);
  add_case ("/gather/start-during-a-duration-keeps-the-recording-going",
            test_start_during_a_duration_keeps_the_recording_going);
  add_case ("/gather/restart-before-its-turn-fails-a-gather", test_restart_before_its_turn_fails_a_gather);
  add_case ("/gather/progress-reaches-the-callers-context", test_progress_reaches_the_callers_context);
  add_case ("/gather/memory-report-follows-a-gather", test_memory_report_follows_a_gather);
  return g_test_run ();
}
