#include <json-glib/json-glib.h>
#include <math.h>

#include "gather/report/gprof-report-private.h"
#include "gprof-fixtures.h"
#include "sketch.h"

#define GLIB "libglib-2.0.so.0:"
#define GIO "libgio-2.0.so.0:"
#define GTK "libgtk-4.so.1:"
#define LIBC "libc.so.6:"
#define SIGNAL "libgobject-2.0.so.0:g_signal_emit libgobject-2.0.so.0:g_closure_invoke "

static const GprofLayout layout = { .rows = GPROF_DEFAULT_ROWS };

static void
plant_wait (Sketch *sketch, double milliseconds, const char *source, const char *callback, const char *frames)
{
  sketch_wait (sketch, GPROF_SAMPLE_IDLE, 100, POLL);
  sketch_wait (sketch, GPROF_SAMPLE_BLOCKED, milliseconds, frames);
  sketch_stall (sketch, milliseconds, source, callback);
}

static GprofProfile *
sketch_stuttering_application (void)
{
  Sketch sketch = sketch_begin ();

  sketch_run (&sketch, 30, NULL);
  sketch_run (&sketch, 70, "_start main " GIO "g_application_run " SIGNAL GTK "gtk_init " GTK "+0x10");
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 300,
               "_start main " GIO "g_application_run " SIGNAL "on_startup " GLIB "g_usleep " LIBC
               "nanosleep [blocked-in-clock_nanosleep]");
  sketch_mark (&sketch, "Startup", "Process", 400, GPROF_MARKER_INTERVAL);

  sketch_run (&sketch, 150, DISPATCH GTK "+0x20 " SIGNAL "on_clicked sort sort sort " LIBC "strcmp");
  sketch_run (&sketch, 100, DISPATCH GTK "+0x20 " SIGNAL "on_clicked sort sort sort");
  sketch_stall (&sketch, 250, "GDK X11 Event source", GTK "gtk_dispatch");
  plant_wait (&sketch, 200, "settings", "on_timeout",
              DISPATCH "on_timeout load " LIBC "read [blocked-in-read]");
  plant_wait (&sketch, 180, "", NULL,
              DISPATCH "ask " GIO "g_dbus_connection_call_sync " GIO
                       "g_dbus_connection_send_message_with_reply_sync " GLIB "g_main_loop_run " LIBC
                       "poll [blocked-in-poll]");
  plant_wait (&sketch, 120, "index", "search",
              DISPATCH "search " GLIB "+0x30 " LIBC "syscall [blocked-in-futex]");
  plant_wait (&sketch, 60, "autosave", "save", DISPATCH "save " LIBC "fsync [blocked-in-fsync]");

  for (int i = 0; i < 20; i++)
    {
      int drawing = i % 4 == 0 ? 25 : 0;

      sketch_run (&sketch, drawing,
                  DISPATCH GTK "+0x40 " SIGNAL "draw_chart libcairo.so.2:cairo_fill libpixman-1.so.0:+0x50");
      sketch_run (&sketch, 6, DISPATCH GTK "+0x40 " SIGNAL GTK "gsk_renderer_render " GTK "+0x60");
      sketch_frame (&sketch, drawing + 6);
    }
  sketch_note (&sketch, GPROF_NOTE_METADATA, "stall-threshold", "50ms");
  sketch_thread (&sketch, "gmain");
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 1800, GLIB "+0x70 " LIBC "poll [blocked-in-poll]");
  return sketch_finish (&sketch);
}

static void
test_golden_stalls (void)
{
  g_autoptr (GprofProfile) profile = sketch_stuttering_application ();
  g_autoptr (GBytes) exported = gprof_fixture_export (profile, "text", NULL);
  g_autofree char *report = gprof_report_text (profile, &layout);
  g_autofree char *summary = gprof_report_summary (profile, &layout);

  g_assert_cmpstr (g_bytes_get_data (exported, NULL), ==, report);
  assert_golden (report, "stalls.txt");
  assert_golden (summary, "summary.txt");
}

static void
test_golden_fixtures (void)
{
  g_autoptr (GprofProfile) full = gprof_fixture_full ();
  g_autoptr (GprofProfile) empty = gprof_fixture_empty ();
  g_autoptr (GBytes) all_rows = gprof_fixture_export (full, "text", "{'rows': <'0'>}");
  g_autoptr (GBytes) nothing = gprof_fixture_export (empty, "text", NULL);

  assert_golden (g_bytes_get_data (all_rows, NULL), "full.txt");
  g_assert_cmpstr (g_bytes_get_data (nothing, NULL), ==, "Nothing was recorded.\n");
}

static void
test_hostile_names (void)
{
  g_autoptr (GprofProfile) profile = gprof_fixture_hostile ();
  g_auto (GStrv) texts = g_new0 (char *, 5);

  texts[0] = gprof_report_text (profile, &layout);
  texts[1] = gprof_report_text (profile, &(GprofLayout){ 0 });
  texts[2] = gprof_report_summary (profile, &layout);
  texts[3] = gprof_report_json (profile);
  for (char **text = texts; *text != NULL; text++)
    {
      g_assert_true (g_utf8_validate (*text, -1, NULL));
      for (const char *next = *text; *next != '\0'; next = g_utf8_next_char (next))
        g_assert_true (*next == '\n' || !g_unichar_iscntrl (g_utf8_get_char (next)));
      assert_lacks (*text, "\nbreak");
      assert_lacks (*text, "\342\200\250");
      assert_contains (*text, "\\u202e");
    }
}

static JsonNode *
report_as_json (GprofProfile *profile)
{
  g_autofree char *text = gprof_report_json (profile);
  JsonNode *root = json_from_string (text, NULL);

  g_assert_nonnull (root);
  return root;
}

static JsonObject *
get_first_stall (JsonNode *root)
{
  JsonObject *stalls = json_object_get_object_member (json_node_get_object (root), "stalls");

  return json_array_get_object_element (json_object_get_array_member (stalls, "list"), 0);
}

static void
test_causes_and_callbacks (void)
{
  static const char *const cases[][3] = {
    { DISPATCH "f " LIBC "pthread_mutex_lock " LIBC "+0x1 [blocked-in-futex]", "mutex", "f" },
    { DISPATCH "f " GLIB "g_cond_wait " LIBC "syscall [blocked-in-futex]", "thread", "f" },
    { DISPATCH "f " LIBC "+0x1 [blocked-in-futex]", "futex", "f" },
    { DISPATCH "f " GLIB "g_spawn_sync " LIBC "poll [blocked-in-poll]", "child", "f" },
    { DISPATCH "f g " LIBC "+0x1 [blocked-in-pwrite64]", "write", "f" },
    { DISPATCH "f " LIBC "read [blocked]", "read", "f" },
    { DISPATCH "f [blocked-in-ioctl]", "blocked", "f" },
    { DISPATCH "libgprof-1.so.0:wrap libffi.so.8:ffi_call libmine.so.1:f [blocked]", "blocked", "f" },
    { DISPATCH "modal " GTK "gtk_dialog_run " GLIB "g_main_context_dispatch inner [blocked]", "blocked",
      "inner" },
    { DISPATCH GTK "+0x1 libX11.so.6:XSync libxcb.so.1:+0x2 [blocked-in-poll]", "display", "" },
    { DISPATCH "f " GLIB "g_bit_lock_and_get " LIBC "syscall [blocked-in-futex]", "mutex", "f" },
    { DISPATCH "f " GLIB "g_pointer_bit_lock_and_get " LIBC "syscall [blocked-in-futex]", "mutex", "f" },
    { DISPATCH "f " GLIB "g_once_init_enter_pointer " LIBC "syscall [blocked-in-futex]", "thread", "f" },
    { DISPATCH GTK "+0x1 libglycin-2.so.0:gly_loader_load [blocked]", "blocked", "" },
    { DISPATCH GTK "+0x1 libVkLayer_MESA_device_select.so:+0x2 [blocked]", "blocked", "" },
    /* A stripped GLib of 2.78 or later. */
    { UNDER_LOOP GLIB "+0x200 " GLIB "+0x300 f [blocked]", "blocked", "f" },
    { UNDER_LOOP GLIB "+0x200 modal " GLIB "g_main_context_iteration " GLIB "+0x100 " GLIB "+0x200 " GTK
                      "+0x1 [blocked]",
      "blocked", "" },
    { UNDER_LOOP GLIB "+0x200 f " GIO "g_bus_get_sync " GLIB "g_main_loop_run " GLIB "+0x100 " GLIB
                      "+0x400 " LIBC "ppoll [blocked-in-ppoll]",
      "dbus", "f" },
    { "[blocked]", "blocked", "" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      Sketch sketch = sketch_begin ();

      plant_wait (&sketch, 100, "", NULL, cases[i][0]);

      g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
      g_autoptr (JsonNode) root = report_as_json (profile);
      g_assert_cmpstr (json_object_get_string_member (get_first_stall (root), "cause"), ==, cases[i][1]);
      g_assert_cmpstr (json_object_get_string_member (get_first_stall (root), "callback"), ==, cases[i][2]);
    }
}

static void
test_neighbouring_wait (void)
{
  Sketch sketch = sketch_begin ();

  sketch_wait (&sketch, GPROF_SAMPLE_RUNNABLE, 58, "[waiting-for-a-CPU]");
  sketch.now += MS (2);
  sketch_stall (&sketch, 60, "", NULL);
  sketch.now -= MS (2);
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 40, DISPATCH "f [blocked]");

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autoptr (JsonNode) root = report_as_json (profile);
  g_assert_cmpstr (json_object_get_string_member (get_first_stall (root), "callback"), ==, "");
}

static void
test_wait_of_next_turn (void)
{
  Sketch sketch = sketch_begin ();

  sketch.now = MS (50);
  sketch_stall (&sketch, 50, "", NULL);
  /* Its turn began at 55 ms, but it stands for all the time off the CPU since a look at 20 ms. */
  gprof_builder_add_sample (sketch.builder, sketch.thread,
                            &(GprofSample){ MS (100), MS (80),
                                            sketch_stack (&sketch, DISPATCH "on_clicked [blocked]"), 45000,
                                            GPROF_SAMPLE_BLOCKED });

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autoptr (JsonNode) root = report_as_json (profile);
  g_assert_cmpstr (json_object_get_string_member (get_first_stall (root), "callback"), ==, "");
  g_assert_cmpstr (json_object_get_string_member (get_first_stall (root), "cause"), ==, "blocked");
}

static void
test_scattered_work (void)
{
  Sketch sketch = sketch_begin ();

  for (int i = 0; i < 60; i++)
    {
      g_autofree char *frames = g_strdup_printf (DISPATCH "on_idle parse rule_%d", i);

      sketch_run (&sketch, 1, frames);
    }
  sketch.now += MS (40);
  sketch_stall (&sketch, 100, "", NULL);

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *report = gprof_report_text (profile, &layout);
  assert_contains (report, "60.0 ms (60%) on the CPU\n        parse ");
  assert_contains (report, "40.0 ms (40%) not sampled");
}

static void
test_overlapping_samples (void)
{
  Sketch sketch = sketch_begin ();

  sketch_run (&sketch, 60, DISPATCH "f");
  sketch.now = MS (20);
  sketch_wait (&sketch, GPROF_SAMPLE_RUNNABLE, 80, DISPATCH "f [waiting-for-a-CPU]");
  sketch_stall (&sketch, 100, "", NULL);
  sketch.interval = MS (10);
  sketch_run (&sketch, 10, DISPATCH "g");
  sketch_mark (&sketch, "Startup", "Process", 4, GPROF_MARKER_INTERVAL);

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *report = gprof_report_text (profile, &layout);
  assert_contains (report, "100 ms (100%): 60.0 ms on the CPU, 40.0 ms waiting for a CPU");
  assert_contains (report, "4.0 ms (100%) on the CPU, from only 1 sample");
}

/* The watcher was late, and put the wait's end after the ticks that really followed it. */
static void
test_wait_recorded_late (void)
{
  Sketch sketch = sketch_begin ();

  sketch.now = MS (400);
  sketch_stall (&sketch, 400, "", NULL);
  sketch_run (&sketch, 300, DISPATCH "later");
  sketch.now = MS (101);
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 600, DISPATCH "on_clicked [blocked]");

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autoptr (JsonNode) root = report_as_json (profile);
  g_assert_cmpstr (json_object_get_string_member (get_first_stall (root), "callback"), ==, "on_clicked");
}

static void
test_time_before_start (void)
{
  Sketch sketch = sketch_begin ();

  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 70, "[before-the-profiler-started]");
  sketch_run (&sketch, 30, NULL);
  sketch_mark (&sketch, "Startup", "Process", 100, GPROF_MARKER_INTERVAL);

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *report = gprof_report_text (profile, &layout);
  assert_contains (report, "100 ms (100%) not sampled");
  assert_lacks (report, "waiting");
}

static void
test_noise (void)
{
  Sketch sketch = sketch_begin ();

  sketch_note (&sketch, GPROF_NOTE_METADATA, "application-id", "org.example.App");
  sketch_note (&sketch, GPROF_NOTE_METADATA, "application-version", "4.2");
  sketch_note (&sketch, GPROF_NOTE_WARNING, "other", "Minor.");
  sketch_note (&sketch, GPROF_NOTE_WARNING, "missing-symbols", "Stripped: a.");
  sketch_note (&sketch, GPROF_NOTE_WARNING, "missing-symbols", "Stripped: b.");
  sketch_note (&sketch, GPROF_NOTE_WARNING, "capture-gap", "A gap.");
  sketch_note (&sketch, GPROF_NOTE_WARNING, "other", "Minor.");
  sketch_thread (&sketch, "worker");
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 900, "next_job " GLIB "g_async_queue_pop [blocked-in-futex]");
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 100, "store " GLIB "g_mutex_lock [blocked-in-futex]");

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *report = gprof_report_text (profile, &layout);
  g_autofree char *json = gprof_report_json (profile);
  g_assert_true (g_str_has_prefix (report, "org.example.App 4.2, app (100): "));
  g_assert_true (g_str_has_suffix (report, "Warnings\n  A gap.\n  Stripped: a.\n  Minor.\n"));
  assert_contains (report, "waiting for a mutex  store");
  assert_lacks (report, "next_job");
  assert_contains (json, "next_job");
}

static void
test_deep_stack (void)
{
  Sketch sketch = sketch_begin ();
  g_autoptr (GString) frames = g_string_new ("main");

  for (int i = 0; i < 100000; i++)
    g_string_append_printf (frames, " f%d", i % 50);
  sketch_run (&sketch, 60, frames->str);
  sketch_stall (&sketch, 60, "", NULL);

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *report = gprof_report_text (profile, &layout);
  assert_contains (report, "60.0 ms  100%  60.0 ms  f49");
  g_assert_cmpuint (strlen (report), <, 2000);
}

typedef double (*Curve) (double seconds, GRand *random);

/* Returns the reported rate, or 0. The history is 100 s long, and denser towards its end. */
static double
find_rate (Curve curve, GprofUnit unit, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  Sketch sketch = sketch_begin ();
  gint64 times[200];
  double values[G_N_ELEMENTS (times)];

  for (guint i = 0; i < G_N_ELEMENTS (times); i++)
    {
      times[i] = 100e9 * sqrt (i / 199.0);
      values[i] = curve (times[i] / 1e9, random);
    }
  gprof_builder_add_series (sketch.builder,
                            &(GprofSeries){ "Memory", 0, unit, TRUE, G_N_ELEMENTS (times), times, values });

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autoptr (JsonNode) root = report_as_json (profile);
  g_autofree char *report = gprof_report_text (profile, &layout);
  g_autofree char *summary = gprof_report_summary (profile, &layout);
  JsonArray *growth = json_object_get_array_member (json_node_get_object (root), "growth");

  assert_text (report, " a minute", json_array_get_length (growth) > 0, G_STRLOC);
  assert_text (summary, "Memory +", json_array_get_length (growth) > 0, G_STRLOC);
  return json_array_get_length (growth) == 0
             ? 0
             : json_object_get_double_member (json_array_get_object_element (growth, 0), "per_second");
}

static double
noise (double seconds, GRand *random)
{
  return 5e7 + g_rand_double_range (random, -3e5, 3e5) + (g_rand_double (random) < 0.03 ? 4e7 : 0);
}

static double
warm_up (double seconds, GRand *random)
{
  return noise (seconds, random) + 1e6 * MIN (seconds, 70);
}

static double
filling_cache (double seconds, GRand *random)
{
  return 1e8 * (1 - exp (-seconds / 20));
}

static double
step (double seconds, GRand *random)
{
  return noise (seconds, random) + (seconds > 60 ? 3e7 : 0);
}

static double
sawtooth (double seconds, GRand *random)
{
  return noise (seconds, random) + 1e6 * fmod (seconds, 17);
}

static double
leak (double seconds, GRand *random)
{
  return noise (seconds, random) + 5e6 * MIN (seconds, 10) + 1e5 * seconds;
}

static double
descriptor_leak (double seconds, GRand *random)
{
  return 12 + floor (seconds / 5);
}

static void
test_growth (void)
{
  static const Curve steady[] = { noise, warm_up, filling_cache, step, sawtooth };

  for (guint32 seed = 0; seed < 10; seed++)
    {
      g_assert_cmpfloat_with_epsilon (find_rate (leak, GPROF_UNIT_BYTES, seed), 1e5, 1e4);
      for (guint i = 0; i < G_N_ELEMENTS (steady); i++)
        g_assert_cmpfloat (find_rate (steady[i], GPROF_UNIT_BYTES, seed), ==, 0);
    }
  g_assert_cmpfloat_with_epsilon (find_rate (descriptor_leak, GPROF_UNIT_NUMBER, 0), 0.2, 0.02);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/report/leads-with-stalls-frames-and-start-up", test_golden_stalls);
  g_test_add_func ("/report/covers-the-whole-model", test_golden_fixtures);
  g_test_add_func ("/report/hostile-names-stay-text", test_hostile_names);
  g_test_add_func ("/report/the-stack-names-cause-and-callback", test_causes_and_callbacks);
  g_test_add_func ("/report/scattered-work-is-blamed-on-its-caller", test_scattered_work);
  g_test_add_func ("/report/parts-never-exceed-the-whole", test_overlapping_samples);
  g_test_add_func ("/report/a-wait-recorded-after-later-ticks", test_wait_recorded_late);
  g_test_add_func ("/report/time-before-the-profiler-is-not-sampled", test_time_before_start);
  g_test_add_func ("/report/a-deep-stack-stays-short", test_deep_stack);
  g_test_add_func ("/report/the-next-turns-callback-is-not-blamed", test_neighbouring_wait);
  g_test_add_func ("/report/the-next-turn-is-not-blamed", test_wait_of_next_turn);
  g_test_add_func ("/report/warnings-come-once-and-idle-workers-not-at-all", test_noise);
  g_test_add_func ("/report/only-a-leak-is-growth", test_growth);
  return g_test_run ();
}
