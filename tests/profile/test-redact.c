#include <glib/gstdio.h>

#include "gather/export/gprof-export-private.h"
#include "gather/export/gprof-plugins-private.h"
#include "gather/profile/gprof-redact-private.h"
#include "gprof-fixtures.h"

/* All that must go has this word in it. */
#define SECRET "hush"

static void
add_markers (GprofBuilder *builder, guint32 thread, guint32 stack)
{
  static const GprofField fields[] = { { "source", NULL, GPROF_FIELD_STRING },
                                       { "callback", NULL, GPROF_FIELD_STRING },
                                       { "file", NULL, GPROF_FIELD_PATH },
                                       { "count", NULL, GPROF_FIELD_INTEGER } };
  static const GprofValue stalled[] = { { .text = "reload" }, { .text = "on_reload" } };
  static const GprofValue told[] = {
    { .text = "hush-source" }, { .text = "hush-callback" }, { .text = "/srv/hush.odt" }, { .integer = 4711 }
  };
  guint32 stall = gprof_builder_add_schema (builder, &(GprofSchema){ "Stall", 2, fields });
  guint32 own = gprof_builder_add_schema (builder, &(GprofSchema){ "Own", 4, fields });
  const GprofMarker markers[] = {
    { "Stall", "Main loop", 0, 1000000, GPROF_MARKER_INTERVAL, stack, stall, stalled },
    { "Stall", "mine", 1, 1000000, GPROF_MARKER_INTERVAL, GPROF_NONE, own, told },
    { "open /home/hush/hush.odt", "io", 2, 2, GPROF_MARKER_INSTANT, GPROF_NONE, GPROF_NONE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (markers); i++)
    gprof_builder_add_marker (builder, thread, &markers[i]);
}

static GprofProfile *
build_profile (const char *source_file)
{
  static const GprofNote notes[] = {
    { GPROF_NOTE_METADATA, 0, "host-name", "hush-box.hush.example" },
    { GPROF_NOTE_METADATA, 0, "executable", "/home/hush/hush work/viewer" },
    { GPROF_NOTE_METADATA, 0, "document", "file:///var/home/hush/a, hush (2).odt" },
    { GPROF_NOTE_METADATA, 0, "display", "hush-box:0 on hush-box.hush.example" },
    { GPROF_NOTE_WARNING, 0, "unread", "Could not read “/root/hush” or “/run/media/hush/stick”." },
  };
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  const GprofLibrary library = { "viewer", "/home/hush/hush work/viewer", "abcd", "x86_64", 0x2000 };
  const GprofFunction function = { "decode_page", source_file, 1,
                                   gprof_builder_add_library (builder, &library) };
  const GprofFrame frame = { 0x1000, gprof_builder_add_function (builder, &function, 0), GPROF_NONE, 1 };
  guint32 stack = gprof_builder_add_stack (
      builder, GPROF_NONE,
      gprof_builder_add_named_frame (builder, GPROF_FUNCTION_LABEL, "load /home/hush/hush.odt"));

  stack = gprof_builder_add_stack (builder, stack, gprof_builder_add_frame (builder, &frame));
  gprof_builder_add_process (
      builder, &(GprofProcess){ "hush-boot-7", "viewer", "viewer --password hush", 7, 1, 0, 1000000 });
  guint32 thread = gprof_builder_add_thread (builder, &(GprofThread){ "viewer", 0, 7, TRUE, 0, 1000000 });
  gprof_builder_add_sample (builder, thread, &(GprofSample){ 1000000, 1000000, stack, GPROF_NONE });
  add_markers (builder, thread, stack);
  for (gsize i = 0; i < G_N_ELEMENTS (notes); i++)
    gprof_builder_add_note (builder, &notes[i]);
  return gprof_builder_finish (builder, &(GprofProfileInfo){ 1000000, 0, 0, "hush-boot", 0, 1000000 });
}

static gboolean
export_has (GprofProfile *profile, const char *exporter, const char *options, const char *text)
{
  g_autoptr (GBytes) bytes = gprof_fixture_export (profile, exporter, options);

  return memmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), text, strlen (text)) != NULL;
}

static void
test_no_format_tells (void)
{
  g_autoptr (GprofProfile) profile = build_profile ("/home/hush/hush work/page.c");
  g_auto (GStrv) exporters = gprof_list_exporters ();

  g_assert_cmpuint (g_strv_length (exporters), >=, 6);
  for (char **exporter = exporters; *exporter != NULL; exporter++)
    {
      g_test_message ("%s", *exporter);
      g_assert_true (export_has (profile, *exporter, NULL, SECRET));
      g_assert_false (export_has (profile, *exporter, "{'redact': <true>}", SECRET));
      g_assert_true (export_has (profile, *exporter, "{'redact': <true>}", "decode_page"));
    }
  g_assert_false (export_has (profile, "gecko", "{'redact': <true>, 'layout': <'raw'>}", SECRET));
}

static void
test_no_source_is_embedded (void)
{
  g_autofree char *folder = g_dir_make_tmp ("gprof-test-XXXXXX", NULL);
  g_autofree char *file = g_build_filename (folder, "page.c", NULL);
  g_autoptr (GprofProfile) profile = build_profile (file);

  g_assert_true (g_file_set_contents (file, "int private_algorithm;\n", -1, NULL));
  g_assert_true (export_has (profile, "gecko", "{'sources': <true>}", "private_algorithm"));
  g_assert_false (
      export_has (profile, "gecko", "{'redact': <true>, 'sources': <true>}", "private_algorithm"));
  g_assert_no_errno (g_remove (file));
  g_assert_no_errno (g_rmdir (folder));
}

static void
test_what_finds_the_bug_stays (void)
{
  g_autoptr (GprofProfile) source = build_profile ("/home/hush/page.c");
  g_autoptr (GprofProfile) profile = gprof_redact (source);
  const GprofMarker *stall = gprof_profile_get_marker (profile, 0, 0);

  g_assert_cmpstr (stall->values[0].text, ==, "reload");
  g_assert_cmpstr (stall->values[1].text, ==, "on_reload");
  g_assert_cmpint (gprof_profile_get_marker (profile, 0, 1)->values[3].integer, ==, 4711);
  g_assert_cmpstr (gprof_profile_get_marker (profile, 0, 2)->name, ==, "open [home]");
  g_assert_cmpstr (gprof_profile_get_library (profile, 0)->path, ==, "[home]/viewer");
  g_assert_cmpstr (gprof_profile_get_library (profile, 0)->build_id, ==, "abcd");
  g_assert_cmpstr (gprof_profile_lookup_metadata (profile, 0, "display"), ==, "[host]:0 on [host]");
  g_assert_cmpstr (gprof_profile_get_note (profile, 3)->text, ==, "Could not read “[home]” or “[home]”.");
}

static void
test_only_home_paths_are_cut (void)
{
  g_autofree char *own = g_build_filename (g_get_home_dir (), "work", "page.c", NULL);
  const char *const cases[][2] = {
    { own, "[home]/page.c" },
    { "/root/page.c", "[home]/page.c" },
    { "/run/host/var/home/other/a/page.c", "[home]/page.c" },
    { "/net/hush-box/page.c", "/net/[host]/page.c" },
    { "/usr/src/root/media/homes/page.c", "/usr/src/root/media/homes/page.c" },
    { "/rootless/page.c", "/rootless/page.c" },
    { "page.c", "page.c" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GprofProfile) source = build_profile (cases[i][0]);
      g_autoptr (GprofProfile) profile = gprof_redact (source);

      g_assert_cmpstr (gprof_profile_get_function (profile, 1)->file, ==, cases[i][1]);
    }
}

static void
test_text_that_is_not_listed_goes (void)
{
  static const GprofField fields[] = { { GPROF_KEY_SOURCE, NULL, GPROF_FIELD_STRING },
                                       { "new", NULL, GPROF_FIELD_STRING } };
  static const GprofValue values[] = { { .text = "reload" }, { .text = SECRET } };
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  guint32 schema = gprof_builder_add_schema (builder, &(GprofSchema){ GPROF_NAME_STALL, 2, fields });

  gprof_builder_add_process (builder, &(GprofProcess){ .pid = 1 });
  gprof_builder_add_thread (builder, &(GprofThread){ "main" });
  gprof_builder_add_marker (builder, 0,
                            &(GprofMarker){ GPROF_NAME_STALL, GPROF_CATEGORY_LOOP, .stack = GPROF_NONE,
                                            .schema = schema, .values = values });
  gprof_builder_add_note (builder, &(GprofNote){ 100, 0, "new", SECRET });

  g_autoptr (GprofProfile) source = gprof_builder_finish (builder, &(GprofProfileInfo){ 1 });
  g_autoptr (GprofProfile) profile = gprof_redact (source);
  g_assert_cmpstr (gprof_profile_get_marker (profile, 0, 0)->values[0].text, ==, "reload");
  g_assert_cmpstr (gprof_profile_get_marker (profile, 0, 0)->values[1].text, ==, "");
  g_assert_cmpstr (gprof_profile_get_note (profile, 0)->text, ==, "");
}

static void
test_twice_is_once (void)
{
  g_autoptr (GprofProfile) source = gprof_fixture_full ();
  g_autoptr (GprofProfile) once = gprof_redact (source);
  g_autoptr (GBytes) expected = gprof_fixture_export (once, "gecko", NULL);
  g_autoptr (GBytes) twice = gprof_fixture_export (once, "gecko", "{'redact': <true>}");

  g_assert_true (g_bytes_equal (expected, twice));
  g_assert_cmpstr (gprof_profile_get_process (once, 0)->id, !=, gprof_profile_get_process (once, 1)->id);
}

static void
test_numbers_stay (void)
{
  GprofProfile *(*const fixtures[]) (void) = { gprof_fixture_full, gprof_fixture_hostile,
                                               gprof_fixture_empty };

  for (gsize i = 0; i < G_N_ELEMENTS (fixtures); i++)
    {
      g_autoptr (GprofProfile) profile = fixtures[i]();
      g_autoptr (GBytes) plain = gprof_fixture_export (profile, "folded", NULL);
      g_autoptr (GBytes) redacted = gprof_fixture_export (profile, "folded", "{'redact': <true>}");

      g_assert_cmpstr (g_bytes_get_data (plain, NULL), ==, g_bytes_get_data (redacted, NULL));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/redact/no-format-tells", test_no_format_tells);
  g_test_add_func ("/redact/no-source-is-embedded", test_no_source_is_embedded);
  g_test_add_func ("/redact/what-finds-the-bug-stays", test_what_finds_the_bug_stays);
  g_test_add_func ("/redact/only-home-paths-are-cut", test_only_home_paths_are_cut);
  g_test_add_func ("/redact/text-that-is-not-listed-goes", test_text_that_is_not_listed_goes);
  g_test_add_func ("/redact/twice-is-once", test_twice_is_once);
  g_test_add_func ("/redact/numbers-stay", test_numbers_stay);
  return g_test_run ();
}
