#include "gprof-fixtures.h"

#define MILLISECOND G_GINT64_CONSTANT (1000000)
#define HOUR (MILLISECOND * 3600 * 1000)

static guint32
push (GprofBuilder *builder, guint32 parent, GprofFunctionKind kind, const char *name)
{
  return gprof_builder_add_stack (builder, parent, gprof_builder_add_named_frame (builder, kind, name));
}

GprofProfile *
gprof_fixture_long (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint32 root = push (builder, GPROF_NONE, GPROF_FUNCTION_LABEL, "main");
  const guint32 leaves[] = { push (builder, root, GPROF_FUNCTION_LABEL, "even"),
                             push (builder, root, GPROF_FUNCTION_LABEL, "(idle)") };
  guint32 wait = gprof_builder_add_stack (builder, root,
                                          gprof_builder_add_wait_frame (builder, GPROF_WAIT_BLOCKED, "read"));
  gint64 end = 2 * HOUR;

  gprof_builder_add_process (builder, &(GprofProcess){ "long", "long", "long", 100, 1, 0, end });
  gprof_builder_add_thread (builder, &(GprofThread){ "long", 0, 100, TRUE, 0, end });
  gprof_builder_add_sample (builder, 0, &(GprofSample){ HOUR, HOUR, wait, GPROF_NONE, GPROF_SAMPLE_BLOCKED });
  for (gint64 i = 0; i < 10000; i++)
    {
      gint64 time = HOUR + (i + 1) * MILLISECOND + g_rand_int_range (random, -400000, 400000);

      gprof_builder_add_sample (builder, 0, &(GprofSample){ time, MILLISECOND, leaves[i % 2], GPROF_NONE });
    }
  return gprof_builder_finish (builder, &(GprofProfileInfo){ MILLISECOND, 0, 0, "", 0, end });
}

/* Each run is of another build, with other lines. */
static void
add_run (GprofBuilder *builder, const char *side, const char *n_runs, const int milliseconds[4])
{
  static const char *const names[] = { "parse", "draw", "cache", "index" };
  guint32 run = gprof_profile_get_n_processes (gprof_builder_peek (builder));
  g_autofree char *id = g_strdup_printf ("%02x", run);
  guint32 library =
      gprof_builder_add_library (builder, &(GprofLibrary){ "app", "/usr/bin/app", id, "x86_64" });
  gint64 time = 0;

  gprof_builder_add_process (builder, &(GprofProcess){ id, "app", "app", 100 + run });
  gprof_builder_add_thread (builder, &(GprofThread){ "app", run, 100 + run, TRUE });
  gprof_builder_add_note (builder, &(GprofNote){ GPROF_NOTE_METADATA, run, "comparison-side", side });
  gprof_builder_add_note (builder, &(GprofNote){ GPROF_NOTE_METADATA, run, "comparison-runs", n_runs });
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      GprofFrame frame = { .address = 16 * i + run, .symbol = GPROF_NONE };
      GprofSample sample = { .duration = milliseconds[i] * MILLISECOND, .event_delay = GPROF_NONE };

      frame.function =
          gprof_builder_add_function (builder, &(GprofFunction){ names[i], "app.c", run + 1, library }, 0);
      sample.time = time += sample.duration;
      sample.stack =
          gprof_builder_add_stack (builder, push (builder, GPROF_NONE, GPROF_FUNCTION_LABEL, "main"),
                                   gprof_builder_add_frame (builder, &frame));
      if (sample.duration > 0)
        gprof_builder_add_sample (builder, run, &sample);
    }
}

GprofProfile *
gprof_fixture_comparison (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();

  add_run (builder, "before", "2", (const int[]){ 90, 50, 20, 0 });
  add_run (builder, "before", "2", (const int[]){ 110, 50, 20, 0 });
  add_run (builder, "after", "1", (const int[]){ 130, 50, 0, 10 });
  return gprof_builder_finish (builder, &(GprofProfileInfo){ MILLISECOND, 0, 0, "", 0, 200 * MILLISECOND });
}

GprofProfile *
gprof_fixture_million (void)
{
  return gprof_fixture_generate (1000000, 8, 100000);
}
