#include <dlfcn.h>
#include <math.h>

#include "own-profile.h"

static const char *
get_text (GprofProfile *profile, const GprofMarker *marker, const char *key)
{
  const GprofValue *value = gprof_profile_lookup_value (profile, marker, key, GPROF_FIELD_STRING);

  g_assert_nonnull (value);
  return value->text;
}

static void
test_dormant_markers_evaluate_nothing (void)
{
  int n_evaluations = 0;

  gprof_mark ("test", n_evaluations++ ? "a" : "b");
  gprof_mark_printf ("test", "text", "%d", n_evaluations++);
  gprof_counter_set ("counter", GPROF_UNIT_NUMBER, n_evaluations++);
  {
    GPROF_SCOPE ("test", n_evaluations++ ? "a" : "b");
    GPROF_LABEL (n_evaluations++ ? "a" : "b");
  }
  g_assert_cmpint (n_evaluations, ==, 0);
  g_assert_cmpuint ((gprof_interval_begin) ("test", "twin"), ==, 0);
  g_assert_false ((gprof_is_recording) ());
}

static void
test_times_are_the_monotonic_clock_s (void)
{
  gint64 before[2000], after[G_N_ELEMENTS (before)];

  start_recording (0);
  for (guint i = 0; i < G_N_ELEMENTS (before); i++)
    {
      before[i] = g_get_monotonic_time ();
      gprof_mark ("test", "now");
      after[i] = g_get_monotonic_time ();
      for (gint64 end = after[i] + 20; g_get_monotonic_time () < end;)
        ;
    }
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) markers = find_markers (profile, "now");

  g_assert_cmpuint (markers->len, ==, G_N_ELEMENTS (before));
  for (guint i = 0; i < markers->len; i++)
    {
      gint64 time =
          (((GprofMarker *) markers->pdata[i])->start + gprof_profile_get_info (profile)->origin_monotonic) /
          1000;

      g_assert_cmpint (time, >=, before[i] - 3);
      g_assert_cmpint (time, <=, after[i] + 3);
    }
}

static gpointer
end_interval (gpointer interval)
{
  gprof_interval_end (*(guint64 *) interval);
  return NULL;
}

static void
test_intervals (void)
{
  start_recording (0);
  guint64 first = gprof_interval_begin ("test", "first");
  guint64 second =
      gprof_mark_printf_full (GPROF_MARK_BEGIN | GPROF_MARK_STACK, "test", "second", "%d of %s", 2, "two");
  gprof_interval_begin ("test", "endless");
  gprof_interval_end (first);
  {
    GPROF_SCOPE ("test", "scope");

    g_thread_join (g_thread_new ("ender", end_interval, &second));
  }
  g_autoptr (GprofProfile) profile = stop_recording ();
  const GprofMarker *crossing = find_only_marker (profile, "second"),
                    *scope = find_only_marker (profile, "scope");

  g_assert_cmpuint (gprof_profile_get_thread (profile, 0)->n_markers, ==, 4);
  g_assert_cmpint (find_only_marker (profile, "first")->phase, ==, GPROF_MARKER_INTERVAL);
  g_assert_cmpint (find_only_marker (profile, "endless")->phase, ==, GPROF_MARKER_UNFINISHED);
  g_assert_cmpint (crossing->phase, ==, GPROF_MARKER_INTERVAL);
  g_assert_cmpint (crossing->end, >, scope->start);
  g_assert_cmpint (crossing->end, <, scope->end);
  g_assert_cmpuint (crossing->stack, !=, GPROF_NONE);
  g_assert_cmpstr (get_text (profile, crossing, "text"), ==, "2 of two");
}

static void
test_an_end_without_a_beginning_is_an_orphan (void)
{
  start_recording (0);
  guint64 stale = gprof_interval_begin ("test", "stale");
  gprof_profiler_clear (gprof_profiler_get_default ());
  gprof_interval_end (stale);
  gprof_interval_end (G_MAXUINT64);
  gprof_interval_end (0);
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpint (find_only_marker (profile, "stale")->phase, ==, GPROF_MARKER_ORPHAN);
  g_assert_cmpint (find_only_marker (profile, "[unnamed]")->phase, ==, GPROF_MARKER_ORPHAN);
}

static void
test_typed_values (void)
{
  const char *fields = "n:integer, x : float,size:bytes:Size: read, took:duration, who:string, file:path";
  guint payload = gprof_payload_declare ("Everything", fields, NULL);
  const GprofValue values[] = { { G_MININT64 }, { .number = NAN }, { 4096 },
                                { 1500 },       { .text = NULL },  { .text = "/a b" } };

  g_assert_cmpuint (gprof_payload_declare ("Everything", fields, NULL), ==, payload);
  start_recording (0);
  gprof_mark_values (GPROF_MARK_DEFAULT, "test", "from C", payload, values);
  gprof_mark_variant (GPROF_MARK_DEFAULT, "test", "from a binding", payload,
                      g_variant_new_parsed ("(-1, 2, uint64 3, int64 4, 'five', 'six')"));
  gprof_mark_variant (GPROF_MARK_DEFAULT, "test", "misfit", payload,
                      g_variant_new_parsed ("('one', 2, 3, 4, 'five', 'six')"));
  g_autoptr (GprofProfile) profile = stop_recording ();
  const GprofMarker *marker = find_only_marker (profile, "from C"),
                    *twin = find_only_marker (profile, "from a binding");

  g_assert_cmpstr (gprof_profile_get_schema (profile, marker->schema)->fields[2].label, ==, "Size: read");
  g_assert_cmpint (gprof_profile_lookup_value (profile, marker, "n", GPROF_FIELD_INTEGER)->integer, ==,
                   G_MININT64);
  g_assert_true (isnan (gprof_profile_lookup_value (profile, marker, "x", GPROF_FIELD_FLOAT)->number));
  g_assert_cmpint (gprof_profile_lookup_value (profile, marker, "size", GPROF_FIELD_BYTES)->integer, ==,
                   4096);
  g_assert_cmpint (gprof_profile_lookup_value (profile, marker, "took", GPROF_FIELD_DURATION)->integer, ==,
                   1500);
  g_assert_cmpstr (get_text (profile, marker, "who"), ==, "");
  g_assert_cmpstr (gprof_profile_lookup_value (profile, marker, "file", GPROF_FIELD_PATH)->text, ==, "/a b");
  g_assert_cmpfloat (gprof_profile_lookup_value (profile, twin, "x", GPROF_FIELD_FLOAT)->number, ==, 2);
  g_assert_cmpstr (get_text (profile, twin, "who"), ==, "five");
  g_assert_nonnull (strstr (get_text (profile, find_only_marker (profile, "misfit"), "text"), "do not fit"));
}

static void
test_a_bad_payload_is_refused (void)
{
  static const char *const cases[][3] = {
    { NULL, "a:integer", "its name" },
    { "P", "a", "KEY:TYPE" },
    { "P", "a:number", "type must be" },
    { "P", "a:float,a:path", "same key" },
    { "P", "\xff:path", "KEY:TYPE" },
    { "P",
      "a:path,b:path,c:path,d:path,e:path,f:path,g:path,h:path,i:path,j:path,k:path,l:path,m:path,n:path,o:"
      "path,p:path,q:path",
      "more than 16" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_cmpuint (gprof_payload_declare (cases[i][0], cases[i][1], &error), ==, 0);
      g_assert_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION);
      g_assert_nonnull (strstr (error->message, cases[i][2]));
    }
}

static char *
repeat (const char *part, guint times)
{
  GString *text = g_string_new (NULL);

  while (times-- > 0)
    g_string_append (text, part);
  return g_string_free (text, FALSE);
}

static void
test_long_text_is_cut_between_characters (void)
{
  g_autofree char *huge = repeat ("€", 350000), *fitting = repeat ("é", 128);
  g_autofree char *name = repeat ("€", 256 / 3), *text = repeat ("€", 1024 / 3);
  g_autofree char *cut_name = g_strconcat (name, "…", NULL), *cut_text = g_strconcat (text, "…", NULL);

  start_recording (0);
  gprof_mark_text (GPROF_MARK_DEFAULT, huge, huge, huge);
  gprof_mark_printf ("test", fitting, "%s", huge);
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpstr (find_only_marker (profile, cut_name)->category, ==, cut_name);
  g_assert_cmpstr (get_text (profile, find_only_marker (profile, cut_name), "text"), ==, cut_text);
  g_assert_cmpstr (get_text (profile, find_only_marker (profile, fitting), "text"), ==, cut_text);
  g_assert_cmpuint (count_loss (profile, "text-cut"), ==, 4);
}

static void
test_a_name_outlives_its_library (void)
{
  void *library = dlopen (g_test_get_filename (G_TEST_BUILT, "libmarking-plugin.so", NULL), RTLD_NOW);
  void (*mark) (void) = dlsym (library, "mark_from_plugin");

  start_recording (0);
  mark ();
  g_assert_cmpint (dlclose (library), ==, 0);
  g_assert_null (
      dlopen (g_test_get_filename (G_TEST_BUILT, "libmarking-plugin.so", NULL), RTLD_NOW | RTLD_NOLOAD));
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autofree char *stack = describe_stack (profile, find_only_marker (profile, "a plugin's name")->stack);

  g_assert_true (g_str_has_suffix (stack, ";mark_from_plugin;"));
}

static const GprofSeries *
find_series (GprofProfile *profile, const char *name, gboolean is_history)
{
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    if (g_str_equal (gprof_profile_get_series (profile, i)->name, name) &&
        gprof_profile_get_series (profile, i)->is_history == is_history)
      return gprof_profile_get_series (profile, i);
  g_error ("There is no series “%s”", name);
}

static void
test_counters (void)
{
  start_recording (0);
  gprof_counter_set ("cache", GPROF_UNIT_BYTES, 10);
  gprof_counter_set ("cache", GPROF_UNIT_BYTES, NAN);
  gprof_counter_set ("cache", GPROF_UNIT_BYTES, -2.5);
  work_burn_ms (200);
  g_autoptr (GprofProfile) profile = stop_recording ();
  const GprofSeries *cache = find_series (profile, "cache", FALSE);

  g_assert_cmpuint (cache->length, ==, 2);
  g_assert_cmpint (cache->unit, ==, GPROF_UNIT_BYTES);
  g_assert_cmpfloat (cache->values[1], ==, -2.5);
  g_assert_cmpfloat (find_series (profile, "cache", TRUE)->values[0], ==, -2.5);
  g_assert_cmpuint (count_loss (profile, "not-finite"), ==, 1);
  g_assert_cmpfloat (find_series (profile, "Resident memory", FALSE)->values[0], >, 1e6);
  g_assert_cmpfloat (find_series (profile, "CPU use", FALSE)->values[0], >, 0);
}

static void
test_logging_is_marked_and_unchanged (void)
{
  if (g_test_subprocess ())
    {
      g_log_set_writer_func (gprof_log_writer, NULL, NULL);
      g_log_set_default_handler (g_log_default_handler, NULL);
      start_recording (0);
      g_log ("Shop", G_LOG_LEVEL_MESSAGE, "%d apples", 3);
      g_log_structured_array (G_LOG_LEVEL_DEBUG, &(GLogField){ "MESSAGE", "hidden tail", 6 }, 1);
      g_autoptr (GprofProfile) profile = stop_recording ();
      g_autoptr (GPtrArray) markers = find_markers (profile, "Log");

      g_assert_cmpuint (markers->len, ==, 2);
      g_assert_cmpstr (get_text (profile, markers->pdata[0], "domain"), ==, "Shop");
      g_assert_cmpstr (get_text (profile, markers->pdata[0], "text"), ==, "3 apples");
      g_assert_cmpstr (get_text (profile, markers->pdata[1], "level"), ==, "debug");
      g_assert_cmpstr (get_text (profile, markers->pdata[1], "text"), ==, "hidden");
      return;
    }
  g_test_trap_subprocess (NULL, 0, 0);
  g_test_trap_assert_passed ();
  g_test_trap_assert_stderr ("*Shop-Message*3 apples*");
  g_test_trap_assert_stdout_unmatched ("*hidden*");
}

static void
test_a_pause_is_left_out_and_marked (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autoptr (GError) error = NULL;

  g_assert_false (gprof_profiler_pause (profiler, &error));
  g_assert_error (error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED);

  start_recording (0);
  double recorded_ms = work_burn_ms (50);
  g_assert_true (gprof_profiler_pause (profiler, NULL));
  gprof_mark ("test", "unseen");
  work_burn_ms (100);
  g_assert_true (gprof_profiler_resume (profiler, NULL));
  recorded_ms += work_burn_ms (50);
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) unseen = find_markers (profile, "unseen");
  const GprofMarker *pause = find_only_marker (profile, "Profiler paused");

  g_assert_cmpuint (unseen->len, ==, 0);
  g_assert_cmpint (pause->end - pause->start, >=, 100000000);
  g_assert_cmpfloat_with_epsilon (sum_cpu_ms (profile, ""), recorded_ms, 10);
}

/* Last, as it fills the table of names for good. */
static void
test_surviving_markers_have_their_own_names (void)
{
  const guint n_written = 200000;
  char name[32];

  start_recording (256 << 10);
  for (guint i = 0; i < n_written; i++)
    {
      g_snprintf (name, sizeof name, "%u", i);
      gprof_mark_text (GPROF_MARK_STACK, "flood", name, name);
    }
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) markers = find_markers (profile, NULL);

  g_assert_cmpuint (markers->len, >, 1000);
  g_assert_cmpuint (count_loss (profile, "recycled"), >=, n_written - markers->len);
  for (guint i = 0; i < markers->len; i++)
    {
      const GprofMarker *marker = markers->pdata[i];

      g_snprintf (name, sizeof name, "%u", n_written - markers->len + i);
      g_assert_cmpstr (marker->name, ==, name);
      g_assert_cmpstr (get_text (profile, marker, "text"), ==, name);
      g_assert_cmpuint (marker->stack, ==, ((GprofMarker *) markers->pdata[0])->stack);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/markers/dormant-markers-evaluate-nothing", test_dormant_markers_evaluate_nothing);
  g_test_add_func ("/markers/times-are-the-monotonic-clock-s", test_times_are_the_monotonic_clock_s);
  g_test_add_func ("/markers/intervals", test_intervals);
  g_test_add_func ("/markers/an-end-without-a-beginning-is-an-orphan",
                   test_an_end_without_a_beginning_is_an_orphan);
  g_test_add_func ("/markers/typed-values", test_typed_values);
  g_test_add_func ("/markers/a-bad-payload-is-refused", test_a_bad_payload_is_refused);
  g_test_add_func ("/markers/long-text-is-cut-between-characters", test_long_text_is_cut_between_characters);
  g_test_add_func ("/markers/a-name-outlives-its-library", test_a_name_outlives_its_library);
  g_test_add_func ("/markers/counters", test_counters);
  g_test_add_func ("/markers/logging-is-marked-and-unchanged", test_logging_is_marked_and_unchanged);
  g_test_add_func ("/markers/a-pause-is-left-out-and-marked", test_a_pause_is_left_out_and_marked);
  g_test_add_func ("/markers/surviving-markers-have-their-own-names",
                   test_surviving_markers_have_their_own_names);
  return g_test_run ();
}
