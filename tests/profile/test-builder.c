#include <gprof.h>

#include "gather/profile/gprof-builder-private.h"

static const GprofProfileInfo info = { .interval = 1000000 };

static void
test_equal_rows_are_shared (void)
{
  g_autoptr (GprofBuilder) builder = gprof_private_builder_new ();
  GprofFunction function = { .name = "twin", .library = GPROF_NONE };

  g_assert_cmpuint (gprof_private_builder_add_function (builder, &function, 0), ==, 0);
  g_assert_cmpuint (gprof_private_builder_add_function (builder, &function, 1), ==, 1);
  g_assert_cmpuint (gprof_private_builder_add_function (builder, &function, 0), ==, 0);

  guint32 frame = gprof_private_builder_add_named_frame (builder, GPROF_FUNCTION_LABEL, "label");
  for (guint round = 0; round < 2; round++)
    for (guint32 depth = 0, stack = GPROF_NONE; depth < 1000; depth++)
      {
        stack = gprof_private_builder_add_stack (builder, stack, frame);
        g_assert_cmpuint (stack, ==, depth);
      }

  g_autoptr (GprofProfile) profile = gprof_private_builder_finish (builder, &info);
  g_assert_cmpuint (gprof_profile_get_stacks (profile)->length, ==, 1000);
  g_assert_cmpuint (gprof_profile_get_stacks (profile)->parents[999], ==, 998);
}

static void
test_samples_are_sorted_and_text_is_valid (void)
{
  g_autoptr (GprofBuilder) builder = gprof_private_builder_new ();

  gprof_private_builder_add_process (builder, &(GprofProcess){ .pid = 1 });
  gprof_private_builder_add_thread (builder, &(GprofThread){ .name = "cut \xe2\x82" });
  gprof_private_builder_add_sample (builder, 0,
                                    &(GprofSample){ .time = 20, .duration = 2, .stack = GPROF_NONE });
  gprof_private_builder_add_sample (builder, 0,
                                    &(GprofSample){ .time = 10, .duration = 1, .stack = GPROF_NONE });

  g_autoptr (GprofProfile) profile = gprof_private_builder_finish (builder, &info);
  const GprofThread *thread = gprof_profile_get_thread (profile, 0);
  g_assert_cmpstr (thread->name, ==, "cut \uFFFD\uFFFD");
  g_assert_cmpint (thread->samples->times[0], ==, 10);
  g_assert_cmpint (thread->samples->durations[0], ==, 1);
}

static void
test_schemas_of_one_name_stay_apart (void)
{
  g_autoptr (GprofBuilder) builder = gprof_private_builder_new ();
  GprofSchema sized = { "Load", 1, &(GprofField){ "size", NULL, GPROF_FIELD_BYTES } };
  GprofSchema named = { "Load", 1, &(GprofField){ "path", NULL, GPROF_FIELD_PATH } };

  g_assert_cmpuint (gprof_private_builder_add_schema (builder, &sized), ==, 0);
  g_assert_cmpuint (gprof_private_builder_add_schema (builder, &named), ==, 1);
  g_assert_cmpuint (gprof_private_builder_add_schema (builder, &named), ==, 1);
  g_assert_cmpstr (gprof_profile_get_schema (gprof_private_builder_peek (builder), 1)->name, ==, "Load 2");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/builder/equal-rows-are-shared", test_equal_rows_are_shared);
  g_test_add_func ("/builder/samples-are-sorted-and-text-is-valid",
                   test_samples_are_sorted_and_text_is_valid);
  g_test_add_func ("/builder/schemas-of-one-name-stay-apart", test_schemas_of_one_name_stay_apart);
  return g_test_run ();
}
