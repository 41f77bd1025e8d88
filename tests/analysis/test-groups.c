/* Groups of stalls, their signatures and their explanations, as an exporter gets them. */

#include "gather/report/gprof-report-private.h"
#include "gprof-report.h"
#include "sketch.h"

#define GLIB "libglib-2.0.so.0:"
#define GIO "libgio-2.0.so.0:"
#define GTK "libgtk-4.so.1:"
#define LIBC "libc.so.6:"

static GprofReport *
finish (Sketch *sketch)
{
  g_autoptr (GprofProfile) profile = sketch_finish (sketch);

  return gprof_report_new (profile);
}

static void
plant (Sketch *sketch, double milliseconds, const char *source, const char *callback, const char *frames)
{
  sketch_wait (sketch, GPROF_SAMPLE_IDLE, 100, POLL);
  if (strstr (frames, "[blocked") != NULL)
    sketch_wait (sketch, GPROF_SAMPLE_BLOCKED, milliseconds, frames);
  else
    sketch_run (sketch, milliseconds, frames);
  sketch_stall (sketch, milliseconds, source, callback);
}

static char *
list_lines (const GprofExplanationPart *part)
{
  GString *text = g_string_new (NULL);

  for (guint32 i = 0; i < part->n_lines; i++)
    g_string_append_printf (text, "%s%s:%d", i > 0 ? " " : "", part->lines[i]->name,
                            (int) (part->lines[i]->time / MS (1)));
  return g_string_free (text, FALSE);
}

static void
test_figures (void)
{
  Sketch sketch = sketch_begin ();

  plant (&sketch, 200, "timeout", "load", DISPATCH "load " LIBC "read [blocked-in-read]");
  plant (&sketch, 60, "idle", "sort", DISPATCH "sort compare");
  plant (&sketch, 90, "idle", "sort", DISPATCH "sort swap");
  plant (&sketch, 55, "timeout", "load", DISPATCH "load parse");
  plant (&sketch, 70, "idle", "sort", DISPATCH "sort compare");

  g_autoptr (GprofReport) report = finish (&sketch);
  const GprofStallGroup *group = gprof_report_get_group (report, 0);
  g_assert_cmpuint (gprof_report_get_n_groups (report), ==, 3);
  g_assert_cmpstr (group->signature, ==, "1|computation|idle|sort");
  g_assert_cmpstr (group->text, ==,
                   "220 ms in 3 stalls, the worst 90.0 ms at 0.560 s, callback sort, source \"idle\"");
  g_assert_cmpuint (group->count, ==, 3);
  g_assert_cmpint (group->total, ==, MS (220));
  g_assert_cmpint (group->worst, ==, MS (90));
  g_assert_cmpstr (group->explanation->clue, ==, "compare");
  g_assert_cmpint (group->explanation->clue_time, ==, MS (130));
  g_assert_cmpstr (gprof_report_get_group (report, 1)->signature, ==, "1|read|timeout|load");
  g_assert_cmpstr (gprof_report_get_group (report, 2)->signature, ==, "1|computation|timeout|load");

  const GprofStall *stall = gprof_report_get_stall (report, 0, 1);
  const GprofExplanation *alone = gprof_report_explain_marker (report, stall->thread, stall->marker);
  g_assert_cmpint (stall->marker->start, ==, MS (560));
  g_assert_cmpstr (alone->parts[0]->text, ==, "90.0 ms (100%) on the CPU");
  g_assert_cmpstr (alone->parts[0]->lines[0]->name, ==, "swap");
}

static void
test_signatures (void)
{
  static const char *const cases[][4] = {
    { "idle", "f.constprop.0", DISPATCH "f.constprop.0 g", "1|computation|idle|f" },
    { "idle", "f", DISPATCH GLIB "g_usleep [blocked-in-clock_nanosleep]", "1|sleep|idle|f" },
    { "load /home/me/a.txt 17 at 0x7f3a", "f", DISPATCH "f", "1|computation|load # # at #|f" },
    { "app.c:123 utf8|x", "f", DISPATCH "f", "1|computation|app.c:# utf8#x|f" },
    { "GDK X11 Event source (:99)", NULL, DISPATCH GTK "+0x1 on_click", "1|computation|events|on_click" },
    { "GDK Wayland Event source (wayland-0)", NULL, DISPATCH GTK "gtk_inner on_click",
      "1|computation|events|on_click" },
    /* A stripped application, without and with the toolkit's symbols. */
    { "idle", NULL, DISPATCH "libmine.so.1:+0x1 " GIO "g_list_store_splice " GTK "+0x2",
      "1|computation|idle|g_list_store_splice" },
    { "idle", NULL,
      DISPATCH GLIB "g_idle_dispatch libmine.so.1:+0x9 " GIO "g_list_store_splice " GTK "gtk_inner",
      "1|computation|idle|g_list_store_splice" },
    { "idle", NULL, DISPATCH "libmine.so.1:+0x1 " LIBC "memcpy", "1|computation|idle|" },
    { "[gtk] validate", GTK "validate_callback", DISPATCH GTK "validate_callback",
      "1|computation|[gtk] validate|" },
    { "idle", NULL, DISPATCH GTK "GSource.dispatch " GTK "GtkLabel.measure", "1|computation|idle|" },
    { "idle", NULL, DISPATCH GTK "+0x1 libmine.so.1:MyView.vfunc@176", "1|computation|idle|MyView.vfunc" },
    { "[gtk] validate", NULL, DISPATCH GTK "+0x3", "1|computation|[gtk] validate|" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      Sketch sketch = sketch_begin ();

      plant (&sketch, 60, cases[i][0], cases[i][1], cases[i][2]);

      g_autoptr (GprofReport) report = finish (&sketch);
      g_assert_cmpstr (gprof_report_get_group (report, 0)->signature, ==, cases[i][3]);
    }
}

static void
test_frames (void)
{
  static const char *const frames[][2] = { { "[gtk] paint_idle", "Paint" },
                                           { "[gtk] flush_idle", "Paint" },
                                           { "[gtk] paint_idle", "Layout" } };
  Sketch sketch = sketch_begin ();

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    {
      plant (&sketch, 60, frames[i][0], NULL, DISPATCH GTK "+0x1");
      sketch_mark (&sketch, frames[i][1], "GTK", 50, GPROF_MARKER_INTERVAL);
      sketch_frame (&sketch, 58);
    }

  g_autoptr (GprofReport) report = finish (&sketch);
  g_assert_cmpstr (gprof_report_get_group (report, 0)->signature, ==, "1|computation|frame|Paint");
  assert_contains (gprof_report_get_group (report, 0)->text, "source \"[gtk] paint_idle\" and others");
  g_assert_cmpstr (gprof_report_get_group (report, 1)->signature, ==, "1|computation|frame|Layout");
}

static void
test_busy_machine (void)
{
  Sketch sketch = sketch_begin ();

  plant (&sketch, 60, "idle", "f", DISPATCH "f g");
  sketch_run (&sketch, 40, DISPATCH "f g");
  sketch_wait (&sketch, GPROF_SAMPLE_RUNNABLE, 300, DISPATCH "f g [waiting-for-a-CPU]");
  sketch_stall (&sketch, 340, "idle", "f");
  for (int i = 0; i < 2; i++)
    {
      sketch_run (&sketch, 1, i == 0 ? DISPATCH "f" : DISPATCH "h");
      sketch_wait (&sketch, GPROF_SAMPLE_RUNNABLE, 79, "[waiting-for-a-CPU]");
      sketch_stall (&sketch, 80, "idle", i == 0 ? "f" : "h");
    }

  g_autoptr (GprofReport) report = finish (&sketch);
  const GprofExplanation *explanation = gprof_report_get_group (report, 0)->explanation;
  g_assert_cmpuint (gprof_report_get_n_groups (report), ==, 2);
  g_assert_cmpuint (explanation->n_parts, ==, 1);
  g_assert_cmpstr (explanation->parts[0]->text, ==,
                   "400 ms (100%): 100 ms on the CPU, 300 ms waiting for a CPU");
  g_assert_cmpstr (gprof_report_get_group (report, 1)->signature, ==, "1|cpu-wait||");
  g_assert_cmpuint (gprof_report_get_group (report, 1)->count, ==, 2);
}

/* The library call is reached in two ways, and lies under many frames. */
static void
test_library_call (void)
{
  Sketch sketch = sketch_begin ();

  for (int i = 0; i < 100; i++)
    {
      g_autofree char *frames =
          g_strdup_printf (DISPATCH "libmine.so.1:+0x1 libmine.so.1:+0x%d " GIO "g_list_store_splice " GTK
                                    "gtk_a " GTK "gtk_b " GTK "gtk_c " GTK "gtk_d libmine.so.1:+0x4 " GTK
                                    "gtk_e " GTK "gtk_f " GTK "gtk_divide %s%d",
                           2 + i % 2, i < 40 ? GTK "gtk_most " GTK "+0x" : GLIB "+0x", i);

      sketch_run (&sketch, 1, frames);
    }
  sketch_stall (&sketch, 100, "idle", NULL);

  g_autoptr (GprofReport) report = finish (&sketch);
  const GprofExplanation *explanation = gprof_report_get_group (report, 0)->explanation;
  g_autofree char *lines = list_lines (explanation->parts[0]);
  g_assert_cmpstr (lines, ==,
                   "gtk_most:40 gtk_divide:100 gtk_e:100 g_list_store_splice:100 libmine.so.1+0x1:100");
  g_assert_cmpuint (explanation->parts[0]->lines[3]->n_skipped, ==, 5);
  g_assert_cmpstr (explanation->parts[0]->spread, ==, "by library: libglib-2.0.so.0 60%, libgtk-4.so.1 40%");
  g_assert_cmpstr (explanation->clue, ==, "g_list_store_splice");
}

static void
test_recursion (void)
{
  Sketch sketch = sketch_begin ();
  g_autoptr (GString) frames = g_string_new (DISPATCH "on_idle");

  for (int depth = 0; depth < 20; depth++)
    {
      g_autofree char *leaf =
          g_strconcat (g_string_append (frames, " walk visit")->str, " walk measure", NULL);

      sketch_run (&sketch, 3, leaf);
    }
  sketch_stall (&sketch, 60, "idle", "on_idle");

  g_autoptr (GprofReport) report = finish (&sketch);
  g_autofree char *lines = list_lines (gprof_report_get_group (report, 0)->explanation->parts[0]);
  g_assert_cmpstr (lines, ==, "measure:60 walk:60 on_idle:60");
}

/* The slow node lies at every depth of a tree of others. */
static void
test_types (void)
{
  Sketch sketch = sketch_begin ();
  g_autoptr (GString) frames = g_string_new (DISPATCH GTK "GSource.dispatch " GTK "gsk_renderer_render");

  for (int depth = 0; depth < 20; depth++)
    {
      g_string_append (frames, " " GTK "gsk_render_node_draw " GTK "GskContainerNode.draw");

      g_autofree char *blur =
          g_strconcat (frames->str, " " GTK "gsk_render_node_draw " GTK "GskBlurNode.draw " GTK "+0x1", NULL);
      g_autofree char *text =
          g_strconcat (frames->str, " " GTK "gsk_render_node_draw " GTK "GskTextNode.draw " GTK "+0x2", NULL);
      sketch_run (&sketch, 4, blur);
      sketch_run (&sketch, 1, text);
    }
  sketch_stall (&sketch, 100, "idle", NULL);

  g_autoptr (GprofReport) report = finish (&sketch);
  const GprofExplanation *explanation = gprof_report_get_group (report, 0)->explanation;
  g_autofree char *lines = list_lines (explanation->parts[0]);
  g_assert_cmpstr (lines, ==, "GskBlurNode.draw:80 gsk_render_node_draw:100 gsk_renderer_render:100");
  g_assert_cmpstr (explanation->parts[0]->spread, ==, "by type: GskBlurNode 80%, GskTextNode 20%");
  g_assert_cmpstr (explanation->clue, ==, "GskBlurNode.draw");
}

static void
test_rest (void)
{
  static const char *const stacks[] = { DISPATCH "f a", DISPATCH "f b", DISPATCH "f c", DISPATCH "f d" };
  Sketch sketch = sketch_begin ();

  sketch.interval = MS (4);
  for (guint i = 0; i < G_N_ELEMENTS (stacks); i++)
    sketch_run (&sketch, i == 0 ? 28 : 20, stacks[i]);
  sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, 12, DISPATCH "f [blocked-in-read]");
  sketch_stall (&sketch, 100, "idle", "f");

  g_autoptr (GprofReport) report = finish (&sketch);
  const GprofExplanation *explanation = gprof_report_get_group (report, 0)->explanation;
  g_assert_cmpuint (explanation->n_parts, ==, 3);
  g_assert_cmpstr (explanation->parts[0]->text, ==, "28.0 ms (28%) on the CPU, from only 7 samples");
  g_assert_cmpstr (explanation->rest, ==,
                   "32.0 ms (32%) elsewhere: 20.0 ms on the CPU, 12.0 ms waiting in a read");
}

/* Work that grew with the square of their number would outlast the test's time limit. */
static void
test_many_stalls (void)
{
  Sketch sketch = sketch_begin ();

  for (int i = 0; i < 60000; i++)
    {
      g_autofree char *callback = g_strdup_printf ("f%d", i % 2 == 0 ? 0 : i);

      sketch_run (&sketch, 1, callback);
      sketch_stall (&sketch, 1, "idle", callback);
      sketch_frame (&sketch, i % 4 == 1);
    }

  g_autoptr (GprofReport) report = finish (&sketch);
  g_assert_cmpuint (gprof_report_get_n_groups (report), ==, 30001);
  for (guint32 i = 0; i < gprof_report_get_n_groups (report); i++)
    g_assert_cmpuint (gprof_report_get_group (report, i)->count, ==, i == 0 ? 30000 : 1);
}

/* A file from elsewhere may call a sample running whose stack is only a wait. */
static void
test_contradictory_sample (void)
{
  Sketch sketch = sketch_begin ();

  sketch_run (&sketch, 60, "[waiting-for-a-CPU]");
  sketch_stall (&sketch, 60, "", NULL);

  g_autoptr (GprofReport) report = finish (&sketch);
  g_assert_cmpuint (gprof_report_get_group (report, 0)->stack, ==, GPROF_NONE);
}

/* A regular expression's compiled code has no unwind data, while Python knows its own frames all the same. */
static void
test_cut_under_script (void)
{
  Sketch sketch = sketch_begin ();

  sketch_run (&sketch, 30, "app.py:start app.py:build libgtk-4.so.1:gtk_builder_new");
  sketch_run (&sketch, 40, "app.py:start " DISPATCH "libgtk-4.so.1:gtk_highlight");
  sketch_run (&sketch, 60, "<truncated> app.py:start 0x7f00");
  sketch_stall (&sketch, 100, "idle", "libgtk-4.so.1:gtk_highlight");

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *text = gprof_report_text (profile, &(GprofLayout){ .rows = 8 });
  assert_contains (text, "\nScript: 30.0 ms of the CPU time (23%), with the libraries that it called\n"
                         "  30.0 ms  build  app.py:1\n\n");
  assert_contains (text, "60.0 ms (60%) on the CPU\n        [truncated]\n");
  assert_contains (text, "60.0 ms  46%  60.0 ms  0x7f00\n");
}

static void
test_each (void)
{
  Sketch sketch = sketch_begin ();

  plant (&sketch, 60, "idle", "f", DISPATCH "f");
  plant (&sketch, 70, "idle", "f", DISPATCH "f");

  g_autoptr (GprofProfile) profile = sketch_finish (&sketch);
  g_autofree char *grouped = gprof_report_text (profile, &(GprofLayout){ 0 });
  g_autofree char *each = gprof_report_text (profile, &(GprofLayout){ .lists_each_stall = TRUE });
  assert_contains (grouped, "\n    signature 1|computation|idle|f\n");
  assert_lacks (grouped, "at 0.100 s");
  assert_contains (each, "\n  70.0 ms at 0.260 s, callback f, source \"idle\"\n");
  assert_contains (each, "\n  60.0 ms at 0.100 s, callback f, source \"idle\"\n");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/groups/one-cause-is-one-group", test_figures);
  g_test_add_func ("/groups/signatures-are-made-of-names", test_signatures);
  g_test_add_func ("/groups/frames-are-told-apart-by-phase", test_frames);
  g_test_add_func ("/groups/a-busy-machine-splits-no-group", test_busy_machine);
  g_test_add_func ("/groups/the-library-call-and-the-divide-are-shown", test_library_call);
  g_test_add_func ("/groups/recursion-is-folded", test_recursion);
  g_test_add_func ("/groups/the-slow-type-is-named", test_types);
  g_test_add_func ("/groups/the-rest-is-named", test_rest);
  g_test_add_func ("/groups/a-sample-that-contradicts-itself", test_contradictory_sample);
  g_test_add_func ("/groups/a-cut-stack-does-not-blame-the-script-that-runs-the-loop", test_cut_under_script);
  g_test_add_func ("/groups/very-many-stalls", test_many_stalls);
  g_test_add_func ("/groups/stalls-can-be-listed-one-by-one", test_each);
  return g_test_run ();
}
