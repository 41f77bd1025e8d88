/* What a plugin of an earlier release sees of values that came after it. */

#include "exporters/common/gprof-gecko-format.h"
#include "gather/profile/gprof-releases-private.h"
#include "gprof-fixtures.h"

/* Values that no real release has. */
#define NEW 100
#define NEWER 101

/* Each enumeration gets NEW in release 5 and NEWER in release 7. */
static GprofAddition additions[2 * GPROF_N_ENUMS + 1];

/* Holds VALUE for TYPE, and 1 for every other enumeration. */
static GprofProfile *
build_profile (GprofEnum type, guint value)
{
#define VALUE(name) (type == GPROF_ENUM_##name ? value : 1)
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  GprofLibrary library = { "app", .symbols = VALUE (SYMBOL_LEVEL) };
  GprofFunction function = { "f", .library = gprof_builder_add_library (builder, &library),
                             .kind = VALUE (FUNCTION_KIND), .wait = VALUE (WAIT_KIND) };
  GprofFrame frame = { 0, gprof_builder_add_function (builder, &function, 0), GPROF_NONE };
  guint32 stack = gprof_builder_add_stack (builder, GPROF_NONE, gprof_builder_add_frame (builder, &frame));
  guint32 schema = gprof_builder_add_schema (
      builder, &(GprofSchema){ "S", 1, &(GprofField){ "n", NULL, VALUE (FIELD_TYPE) } });

  gprof_builder_add_process (builder, &(GprofProcess){ .ending = VALUE (ENDING) });
  gprof_builder_add_thread (builder, &(GprofThread){ "main" });
  gprof_builder_add_sample (builder, 0, &(GprofSample){ 9, 7, stack, GPROF_NONE, VALUE (SAMPLE_STATE) });
  gprof_builder_add_marker (
      builder, 0, &(GprofMarker){ "m", "c", 0, 0, VALUE (MARKER_PHASE), stack, schema, &(GprofValue){ 42 } });
  gprof_builder_add_series (builder, &(GprofSeries){ "s", .unit = VALUE (UNIT) });
  gprof_builder_add_note (builder, &(GprofNote){ VALUE (NOTE_KIND) });
  return gprof_builder_finish (builder, &(GprofProfileInfo){ .interval = 1 });
#undef VALUE
}

static void
check_seen (GprofProfile *source, guint release, GprofEnum type, guint expected)
{
  g_autoptr (GprofProfile) profile = gprof_profile_for_release (source, additions, release);
  const guint seen[GPROF_N_ENUMS] = {
    [GPROF_ENUM_ENDING] = gprof_profile_get_process (profile, 0)->ending,
    [GPROF_ENUM_FIELD_TYPE] = gprof_profile_get_schema (profile, 0)->fields[0].type,
    [GPROF_ENUM_FUNCTION_KIND] = gprof_profile_get_function (profile, 0)->kind,
    [GPROF_ENUM_MARKER_PHASE] = gprof_profile_get_marker (profile, 0, 0)->phase,
    [GPROF_ENUM_NOTE_KIND] = gprof_profile_get_note (profile, 0)->kind,
    [GPROF_ENUM_SAMPLE_STATE] = gprof_profile_get_thread (profile, 0)->samples->states[0],
    [GPROF_ENUM_SYMBOL_LEVEL] = gprof_profile_get_library (profile, 0)->symbols,
    [GPROF_ENUM_UNIT] = gprof_profile_get_series (profile, 0)->unit,
    [GPROF_ENUM_WAIT_KIND] = gprof_profile_get_function (profile, 0)->wait,
  };

  for (GprofEnum other = 0; other < GPROF_N_ENUMS; other++)
    g_assert_cmpuint (seen[other], ==, other == type ? expected : 1);
  g_assert_cmpint (gprof_profile_get_thread (profile, 0)->samples->durations[0], ==, 7);
  g_assert_cmpint (gprof_profile_get_marker (profile, 0, 0)->values[0].integer, ==, 42);
  g_assert_true ((profile == source) == (expected == NEWER));
}

static void
test_each_release_sees_its_own_values (void)
{
  for (GprofEnum type = 0; type < GPROF_N_ENUMS; type++)
    {
      additions[type] = (GprofAddition){ type, NEW, 5, 2 };
      additions[GPROF_N_ENUMS + type] = (GprofAddition){ type, NEWER, 7, NEW };
    }
  for (GprofEnum type = 0; type < GPROF_N_ENUMS; type++)
    {
      g_autoptr (GprofProfile) profile = build_profile (type, NEWER);

      check_seen (profile, 4, type, 2);
      check_seen (profile, 5, type, NEW);
      check_seen (profile, 7, type, NEWER);
    }
}

static void
test_a_plugin_says_its_release (void)
{
  static const char *const cases[][2] = { { "short", "0" },
                                          { "silent", "0" },
                                          { "current", G_STRINGIFY (NEW) } };
  g_autoptr (GprofProfile) profile = build_profile (GPROF_ENUM_UNIT, NEW);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GBytes) unit = gprof_fixture_export (profile, cases[i][0], NULL);

      g_assert_cmpstr (g_bytes_get_data (unit, NULL), ==, cases[i][1]);
    }
}

static void
test_the_stored_format_has_room_for_every_value (void)
{
  for (const GprofAddition *row = gprof_additions; row->release != 0; row++)
    {
      g_assert_cmpuint (row->older, <, row->value);
      g_assert_cmpuint (row->release, <=, GPROF_MINOR_VERSION);
      g_assert_false (row->type == GPROF_ENUM_SAMPLE_STATE && row->value == GECKO_STATE_LEAD_IN);
    }
  for (guint type = 0; type < NEW; type++)
    g_assert_true (
        (type < G_N_ELEMENTS (gecko_field_formats)) ==
        (gprof_enum_for_release (gprof_additions, GPROF_ENUM_FIELD_TYPE, type, GPROF_MINOR_VERSION) == type));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_setenv ("GPROF_EXPORTER_PATH", PLUGIN_DIR, TRUE);
  g_test_add_func ("/releases/each-release-sees-its-own-values", test_each_release_sees_its_own_values);
  g_test_add_func ("/releases/a-plugin-says-its-release", test_a_plugin_says_its_release);
  g_test_add_func ("/releases/the-stored-format-has-room-for-every-value",
                   test_the_stored_format_has_room_for_every_value);
  return g_test_run ();
}
