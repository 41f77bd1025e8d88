#include <gprof.h>

#include "gather/profile/gprof-builder-private.h"

static const GprofProfileInfo info = { .interval = 1000000 };

static void
test_equal_rows_are_shared (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  GprofFunction function = { .name = "twin", .library = GPROF_NONE };

  g_assert_cmpuint (gprof_builder_add_function (builder, &function, 0), ==, 0);
  g_assert_cmpuint (gprof_builder_add_function (builder, &function, 1), ==, 1);
  g_assert_cmpuint (gprof_builder_add_function (builder, &function, 0), ==, 0);

  guint32 frame = gprof_builder_add_named_frame (builder, GPROF_FUNCTION_LABEL, "label");
  for (guint round = 0; round < 2; round++)
    for (guint32 depth = 0, stack = GPROF_NONE; depth < 1000; depth++)
      {
        stack = gprof_builder_add_stack (builder, stack, frame);
        g_assert_cmpuint (stack, ==, depth);
      }

  g_autoptr (GprofProfile) profile = gprof_builder_finish (builder, &info);
  g_assert_cmpuint (gprof_profile_get_stacks (profile)->length, ==, 1000);
  g_assert_cmpuint (gprof_profile_get_stacks (profile)->parents[999], ==, 998);
}

static void
test_samples_are_sorted_and_text_is_valid (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();

  gprof_builder_add_process (builder, &(GprofProcess){ .pid = 1 });
  gprof_builder_add_thread (builder, &(GprofThread){ .name = "cut \xe2\x82" });
  gprof_builder_add_sample (builder, 0, &(GprofSample){ .time = 20, .duration = 2, .stack = GPROF_NONE });
  gprof_builder_add_sample (builder, 0, &(GprofSample){ .time = 10, .duration = 1, .stack = GPROF_NONE });

  g_autoptr (GprofProfile) profile = gprof_builder_finish (builder, &info);
  const GprofThread *thread = gprof_profile_get_thread (profile, 0);
  g_assert_cmpstr (thread->name, ==, "cut \uFFFD\uFFFD");
  g_assert_cmpint (thread->samples->times[0], ==, 10);
  g_assert_cmpint (thread->samples->durations[0], ==, 1);
}

static void
test_schemas_of_one_name_stay_apart (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  GprofSchema sized = { "Load", 1, &(GprofField){ "size", NULL, GPROF_FIELD_BYTES } };
  GprofSchema named = { "Load", 1, &(GprofField){ "path", NULL, GPROF_FIELD_PATH } };

  g_assert_cmpuint (gprof_builder_add_schema (builder, &sized), ==, 0);
  g_assert_cmpuint (gprof_builder_add_schema (builder, &named), ==, 1);
  g_assert_cmpuint (gprof_builder_add_schema (builder, &named), ==, 1);
  g_assert_cmpstr (gprof_profile_get_schema (gprof_builder_peek (builder), 1)->name, ==, "Load 2");
}

/* Enough of them for the arrays to move from the heap to mappings, and to grow there. */
static void
test_many_rows_are_sorted_stably (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const guint32 length = 50000;

  gprof_builder_add_thread (
      builder, &(GprofThread){ .process = gprof_builder_add_process (builder, &(GprofProcess){ 0 }) });
  for (guint32 i = 0; i < length; i++)
    {
      g_autofree char *name = g_strdup_printf ("%u", i);
      gint64 time = g_rand_int_range (random, 0, 1000);

      gprof_builder_add_sample (builder, 0, &(GprofSample){ time, i, GPROF_NONE });
      gprof_builder_add_marker (
          builder, 0, &(GprofMarker){ name, "", time, 1000 + i, .stack = GPROF_NONE, .schema = GPROF_NONE });
    }

  g_autoptr (GprofProfile) profile = gprof_builder_finish (builder, &(GprofProfileInfo){ 1 });
  const GprofSamples *samples = gprof_profile_get_thread (profile, 0)->samples;
  gint64 previous = -1;

  g_assert_cmpuint (samples->length, ==, length);
  for (guint32 i = 0; i < length; i++)
    {
      const GprofMarker *marker = gprof_profile_get_marker (profile, 0, i);
      gint64 number = g_ascii_strtoll (marker->name, NULL, 10);

      g_assert_cmpint (marker->end, ==, 1000 + number);
      g_assert_cmpint (samples->times[i], ==, marker->start);
      g_assert_cmpint (samples->durations[i], ==, number);
      g_assert_cmpint (marker->start * length + number, >, previous);
      previous = marker->start * length + number;
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/builder/equal-rows-are-shared", test_equal_rows_are_shared);
  g_test_add_func ("/builder/samples-are-sorted-and-text-is-valid",
                   test_samples_are_sorted_and_text_is_valid);
  g_test_add_func ("/builder/schemas-of-one-name-stay-apart", test_schemas_of_one_name_stay_apart);
  g_test_add_func ("/builder/many-rows-are-sorted-stably", test_many_rows_are_sorted_stably);
  return g_test_run ();
}
