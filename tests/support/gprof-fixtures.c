#include "gprof-fixtures.h"

#include <math.h>

#include "gather/export/gprof-export-private.h"

#define MILLISECOND G_GINT64_CONSTANT (1000000)

const char *const gprof_fixture_hostile_texts[] = {
  "</script><script>window.injected=1</script><!--",
  "<img src=x onerror=\"window.injected=1\">&amp;",
  "quote \" backslash \\ \\u0000 'single'",
  "line\nbreak\r\ttab;semicolon 12",
  "\033[31mred\033]0;title\a\177\302\233",
  "invalid \377\376 cut \342\202",
  "Grüße 日本語 🎉 \342\200\250\342\200\256",
  "%s%n {marker.data.text} ${x}",
  "name (in lib) (file.c:12)",
  "0x1234",
  "__proto__",
  "",
  NULL,
};

static GprofProfile *
finish (GprofBuilder *builder, gint64 end)
{
  return gprof_builder_finish (
      builder, &(GprofProfileInfo){ MILLISECOND, 1700000000000000000, 1000000000, "fixture-boot", 0, end });
}

GprofProfile *
gprof_fixture_empty (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();

  return finish (builder, 0);
}

static void
add_hostile_text (GprofBuilder *builder, const char *text, gint64 time)
{
  guint32 library = gprof_builder_add_library (builder, &(GprofLibrary){ text, text, "", "x86_64", 4096 });
  GprofFrame frame = { .address = 16, .line = 2 };

  frame.function = gprof_builder_add_function (builder, &(GprofFunction){ text, text, 1, library }, 0);
  frame.symbol = gprof_builder_add_symbol (builder, &(GprofSymbol){ text, library, 0, 32 });

  guint32 stack = gprof_builder_add_stack (builder, GPROF_NONE, gprof_builder_add_frame (builder, &frame));
  guint32 schema = gprof_builder_add_schema (
      builder, &(GprofSchema){ text, 1, &(GprofField){ text, text, GPROF_FIELD_STRING } });

  gprof_builder_add_sample (builder, 0, &(GprofSample){ time, MILLISECOND, stack, GPROF_NONE });
  gprof_builder_add_marker (builder, 0,
                            &(GprofMarker){ text, text, time - MILLISECOND, time, GPROF_MARKER_INTERVAL,
                                            stack, schema, &(GprofValue){ .text = text } });
  gprof_builder_add_series (
      builder, &(GprofSeries){ text, 0, GPROF_UNIT_NUMBER, FALSE, 1, &time, &(double){ 1234.5 } });
  gprof_builder_add_note (builder, &(GprofNote){ GPROF_NOTE_METADATA, 0, text, text });
  gprof_builder_add_note (builder, &(GprofNote){ GPROF_NOTE_WARNING, GPROF_NONE, text, text });
}

static void
add_hostile_numbers (GprofBuilder *builder)
{
  static const char *const names[] = { "Text", "Network", "IPC", "GCMajor", "Jank", "CompositorScreenshot" };
  static const GprofField fields[] = {
    { "type", NULL, GPROF_FIELD_FLOAT },       { "stack", NULL, GPROF_FIELD_FLOAT },
    { "cause", NULL, GPROF_FIELD_FLOAT },      { "startTime", NULL, GPROF_FIELD_INTEGER },
    { "endTime", NULL, GPROF_FIELD_DURATION }, { "innerWindowID", NULL, GPROF_FIELD_BYTES },
    { "twice", NULL, GPROF_FIELD_FLOAT },      { "twice", NULL, GPROF_FIELD_FLOAT },
  };
  static const GprofValue values[] = {
    { .number = NAN },         { .number = INFINITY },    { .number = -INFINITY },
    { .integer = G_MININT64 }, { .integer = G_MAXINT64 }, { .integer = (G_GINT64_CONSTANT (1) << 53) + 1 },
    { .number = 1e300 },       { .number = 5e-324 },
  };
  static const gint64 times[] = { 0, 1, 2, 3 };
  static const double readings[] = { 0.1, 1.7e308, -1.7e308, 1e19 };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      guint32 schema =
          gprof_builder_add_schema (builder, &(GprofSchema){ names[i], G_N_ELEMENTS (fields), fields });

      gprof_builder_add_marker (
          builder, 0,
          &(GprofMarker){ "numbers", "Idle", 1, 1, GPROF_MARKER_INSTANT, GPROF_NONE, schema, values });
    }
  gprof_builder_add_series (builder,
                            &(GprofSeries){ "extremes", 0, GPROF_UNIT_NUMBER, FALSE, 4, times, readings });
}

GprofProfile *
gprof_fixture_hostile (void)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autofree char *all = g_strjoinv (" ", (char **) gprof_fixture_hostile_texts);
  guint n_texts = g_strv_length ((char **) gprof_fixture_hostile_texts);
  gint64 end = n_texts * MILLISECOND;

  gprof_builder_add_process (builder, &(GprofProcess){ all, all, all, 100, 1, 0, end });
  gprof_builder_add_thread (builder, &(GprofThread){ all, 0, 100, TRUE, 0, end, FALSE, all });
  for (guint i = 0; i < n_texts; i++)
    add_hostile_text (builder, gprof_fixture_hostile_texts[i], (i + 1) * MILLISECOND);
  add_hostile_numbers (builder);
  return finish (builder, end);
}

/* Chains of 32 calls, each of which branches off near the root of an earlier one. */
static void
generate_stacks (GprofBuilder *builder, GRand *random, guint32 n_stacks)
{
  guint32 library = gprof_builder_add_library (builder, &(GprofLibrary){ "generated", "/usr/bin/generated",
                                                                         "0123456789abcdef", "x86_64",
                                                                         1 << 30, GPROF_SYMBOLS_LINES });
  guint32 n_frames = n_stacks / 8 + 32;

  for (guint32 i = 0; i < n_frames; i++)
    {
      g_autofree char *name = g_strdup_printf ("function_%u", i);
      GprofFrame frame = { .address = i * 64 + 8, .line = i + 2 };

      frame.function =
          gprof_builder_add_function (builder, &(GprofFunction){ name, "generated.c", i + 1, library }, 0);
      frame.symbol = gprof_builder_add_symbol (builder, &(GprofSymbol){ name, library, i * 64, 64 });
      gprof_builder_add_frame (builder, &frame);
    }

  for (guint32 length = 0, stack = GPROF_NONE; length < n_stacks; length = MAX (length, stack + 1))
    {
      if (length > 0 && length % 32 == 0)
        stack = g_rand_int_range (random, 0, length / 32) * 32;
      stack = gprof_builder_add_stack (builder, stack, g_rand_int_range (random, 0, n_frames));
    }
}

GprofProfile *
gprof_fixture_generate (guint32 n_samples, guint32 n_threads, guint32 n_stacks)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gint64 end = (n_samples / n_threads + 2) * MILLISECOND;

  generate_stacks (builder, random, n_stacks);
  gprof_builder_add_process (builder,
                             &(GprofProcess){ "generated", "generated", "generated", 100, 1, 0, end });
  for (guint32 i = 0; i < n_threads; i++)
    gprof_builder_add_thread (builder, &(GprofThread){ "generated", 0, 100 + i, i == 0, 0, end });

  for (guint32 i = 0; i < n_samples; i++)
    {
      GprofSample sample = {
        .time = (i / n_threads + 1) * MILLISECOND + g_rand_int_range (random, 0, 20000),
        .duration = MILLISECOND,
        .event_delay = i % n_threads == 0 ? i / n_threads % 16 * 1000 : GPROF_NONE,
      };

      sample.stack = g_rand_int_range (random, 0, n_stacks);
      gprof_builder_add_sample (builder, i % n_threads, &sample);
    }
  return finish (builder, end);
}

void
gprof_fixture_export_to_stream (GprofProfile *profile, const char *exporter, const char *options,
                                GOutputStream *stream)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) parsed = g_variant_parse (G_VARIANT_TYPE_VARDICT, options ?: "{}", NULL, NULL, &error);
  g_assert_no_error (error);

  g_autoptr (GprofExport) job = gprof_export_new (exporter, parsed, &error);
  g_assert_no_error (error);

  gprof_export_run (job, profile, stream, NULL, &error);
  g_assert_no_error (error);
}

GBytes *
gprof_fixture_export (GprofProfile *profile, const char *exporter, const char *options)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();

  gprof_fixture_export_to_stream (profile, exporter, options, stream);
  g_assert_true (g_output_stream_write_all (stream, "", 1, NULL, NULL, NULL));
  g_assert_true (g_output_stream_close (stream, NULL, NULL));

  gsize size = g_memory_output_stream_get_data_size (G_MEMORY_OUTPUT_STREAM (stream));
  return g_bytes_new_take (g_memory_output_stream_steal_data (G_MEMORY_OUTPUT_STREAM (stream)), size - 1);
}

GOutputStream *
gprof_fixture_open_null_stream (void)
{
  g_autoptr (GFile) file = g_file_new_for_path ("/dev/null");
  GFileOutputStream *stream = g_file_append_to (file, G_FILE_CREATE_NONE, NULL, NULL);

  g_assert_nonnull (stream);
  return G_OUTPUT_STREAM (stream);
}
