/* Compares the profiles themselves, member by member: comparing files would miss what is never written. */

#include <math.h>

#include "gather/export/gprof-export-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-fixtures.h"

#define SAME(member) g_assert_cmpint (a->member, ==, b->member)
#define SAME_TEXT(member) g_assert_cmpstr (a->member, ==, b->member)
#define SAME_COLUMN(member)                                                                                  \
  g_assert_cmpmem (a->member, a->length * sizeof *a->member, b->member, b->length * sizeof *b->member)

static void
compare_library (const GprofLibrary *a, const GprofLibrary *b)
{
  SAME_TEXT (name);
  SAME_TEXT (path);
  SAME_TEXT (build_id);
  SAME_TEXT (arch);
  SAME (size);
  SAME (symbols);
}

static void
compare_symbol (const GprofSymbol *a, const GprofSymbol *b)
{
  SAME_TEXT (name);
  SAME (library);
  SAME (address);
  SAME (size);
}

static void
compare_function (const GprofFunction *a, const GprofFunction *b)
{
  SAME_TEXT (name);
  SAME_TEXT (file);
  SAME (line);
  SAME (library);
  SAME (kind);
  SAME (wait);
  SAME_TEXT (system_call);
  SAME (is_learned);
  SAME_TEXT (type_name);
}

static void
compare_frame (const GprofFrame *a, const GprofFrame *b)
{
  SAME (address);
  SAME (function);
  SAME (symbol);
  SAME (line);
  SAME (inline_depth);
}

static void
compare_process (const GprofProcess *a, const GprofProcess *b)
{
  SAME_TEXT (id);
  SAME_TEXT (name);
  SAME_TEXT (command_line);
  SAME (pid);
  SAME (parent_pid);
  SAME (start);
  SAME (end);
  SAME (ending);
  SAME (ending_code);
  SAME (n_ticks);
  SAME (tick_cost_total);
  SAME (tick_cost_min);
  SAME (tick_cost_max);
}

static void
compare_samples (const GprofSamples *a, const GprofSamples *b)
{
  SAME_COLUMN (times);
  SAME_COLUMN (durations);
  SAME_COLUMN (stacks);
  SAME_COLUMN (states);
  SAME_COLUMN (event_delays);
}

static void
compare_thread (const GprofThread *a, const GprofThread *b)
{
  SAME_TEXT (name);
  SAME (process);
  SAME (tid);
  SAME (is_main);
  SAME (start);
  SAME (end);
  SAME (has_ended);
  SAME_TEXT (unsampled);
  SAME (n_markers);
  compare_samples (a->samples, b->samples);
}

static void
compare_schema (const GprofSchema *a, const GprofSchema *b)
{
  SAME_TEXT (name);
  SAME (n_fields);
  for (guint32 i = 0; i < a->n_fields; i++)
    {
      SAME_TEXT (fields[i].key);
      SAME_TEXT (fields[i].label);
      SAME (fields[i].type);
    }
}

static void
compare_series (const GprofSeries *a, const GprofSeries *b)
{
  SAME_TEXT (name);
  SAME (process);
  SAME (unit);
  SAME (is_history);
  SAME_COLUMN (times);
  SAME_COLUMN (values);
}

static void
compare_note (const GprofNote *a, const GprofNote *b)
{
  SAME (kind);
  SAME (process);
  SAME_TEXT (key);
  SAME_TEXT (text);
  SAME (count);
  SAME (bytes);
}

static void
compare_marker (GprofProfile *profile, const GprofMarker *a, const GprofMarker *b)
{
  const GprofSchema *schema = a->schema != GPROF_NONE ? gprof_profile_get_schema (profile, a->schema) : NULL;

  SAME_TEXT (name);
  SAME_TEXT (category);
  SAME (start);
  SAME (end);
  SAME (phase);
  SAME (stack);
  SAME (schema);
  for (guint32 i = 0; schema != NULL && i < schema->n_fields; i++)
    if (schema->fields[i].type == GPROF_FIELD_STRING || schema->fields[i].type == GPROF_FIELD_PATH)
      SAME_TEXT (values[i].text);
    else if (schema->fields[i].type == GPROF_FIELD_FLOAT && isnan (a->values[i].number))
      g_assert_true (isnan (b->values[i].number));
    else
      SAME (values[i].integer);
}

static void
compare_info (const GprofProfileInfo *a, const GprofProfileInfo *b)
{
  SAME (interval);
  SAME (origin_real);
  SAME (origin_monotonic);
  SAME_TEXT (clock_id);
  SAME (start);
  SAME (end);
}

static void
compare_stacks (const GprofStacks *a, const GprofStacks *b)
{
  SAME_COLUMN (parents);
  SAME_COLUMN (frames);
}

#define COMPARE_TABLE(row, rows)                                                                             \
  g_assert_cmpuint (gprof_profile_get_n_##rows (a), ==, gprof_profile_get_n_##rows (b));                     \
  for (guint32 i = 0; i < gprof_profile_get_n_##rows (a); i++)                                               \
  compare_##row (gprof_profile_get_##row (a, i), gprof_profile_get_##row (b, i))

static GprofProfile *
write_and_read (GprofProfile *profile, const GprofMonitor *monitor, GError **error)
{
  g_autoptr (GBytes) bytes = gprof_fixture_export (profile, "gecko", NULL);
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (bytes);

  return gprof_read_profile_from_stream (stream, monitor, error);
}

static void
test_nothing_is_lost (gconstpointer data)
{
  GprofProfile *(*const *build) (void) = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GprofProfile) a = (*build) ();
  g_autoptr (GprofProfile) b = write_and_read (a, NULL, &error);

  g_assert_no_error (error);
  compare_info (gprof_profile_get_info (a), gprof_profile_get_info (b));
  compare_stacks (gprof_profile_get_stacks (a), gprof_profile_get_stacks (b));
  COMPARE_TABLE (library, libraries);
  COMPARE_TABLE (symbol, symbols);
  COMPARE_TABLE (function, functions);
  COMPARE_TABLE (frame, frames);
  COMPARE_TABLE (process, processes);
  COMPARE_TABLE (thread, threads);
  COMPARE_TABLE (schema, schemas);
  COMPARE_TABLE (series, series);
  COMPARE_TABLE (note, notes);
  for (guint32 thread = 0; thread < gprof_profile_get_n_threads (a); thread++)
    for (guint32 i = 0; i < gprof_profile_get_thread (a, thread)->n_markers; i++)
      compare_marker (a, gprof_profile_get_marker (a, thread, i), gprof_profile_get_marker (b, thread, i));
}

static GprofProfile *
build_generated (void)
{
  return gprof_fixture_generate (20000, 3, 5000);
}

static GprofBuilder *
new_builder_with_thread (void)
{
  GprofBuilder *builder = gprof_builder_new ();

  gprof_builder_add_process (builder, &(GprofProcess){ .id = "a", .n_ticks = G_MAXUINT64 });
  gprof_builder_add_thread (builder, &(GprofThread){ .name = "a" });
  return builder;
}

/* Numbers that are awkward in decimal, three months into a run, and functions that look alike. */
static GprofProfile *
build_awkward (void)
{
  g_autoptr (GprofBuilder) builder = new_builder_with_thread ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint32 schema =
      gprof_builder_add_schema (builder, &(GprofSchema){ "_", 2,
                                                         (GprofField[]){ { "_1", NULL, GPROF_FIELD_DURATION },
                                                                         { "", NULL, GPROF_FIELD_FLOAT } } });
  gint64 start = 90 * G_TIME_SPAN_DAY * 1000, time = start;

  for (guint32 i = 0; i < 2; i++)
    {
      guint32 function =
          gprof_builder_add_function (builder, &(GprofFunction){ "twin", NULL, 0, GPROF_NONE }, i);
      guint32 frame =
          gprof_builder_add_frame (builder, &(GprofFrame){ G_MAXUINT64 - 1, function, GPROF_NONE });

      gprof_builder_add_stack (builder, GPROF_NONE, frame);
    }
  for (int i = 0; i < 5000; i++)
    {
      gint64 duration = g_rand_int (random) >> i % 32;
      GprofValue values[] = { { .integer = (gint64) g_rand_int (random) << i % 32 },
                              { .number = ldexp (g_rand_double (random), i % 200 - 100) } };

      time += g_rand_int_range (random, 0, G_MAXINT32);
      gprof_builder_add_sample (builder, 0,
                                &(GprofSample){ time, duration, i % 2, g_rand_int (random), i % 4 });
      gprof_builder_add_marker (
          builder, 0,
          &(GprofMarker){ "m", "c", time, time + duration, 1 + i % 2, GPROF_NONE, schema, values });
    }
  return gprof_builder_finish (builder, &(GprofProfileInfo){ 333333, 1, 2, "", start, time });
}

static void
test_reading_can_be_cancelled (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GprofProfile) profile = gprof_fixture_full ();
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_null (write_and_read (profile, &(GprofMonitor){ cancellable }, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void
keep_warning (const char *message, gpointer warnings)
{
  g_string_append (warnings, message);
}

/* Returns the warnings about a profile of N_MARKERS that each have a text of TEXT_BYTES. */
static char *
export_texts (int n_markers, gsize text_bytes)
{
  g_autoptr (GprofBuilder) builder = new_builder_with_thread ();
  g_autofree char *text = g_strnfill (text_bytes, 'x');
  guint32 schema = gprof_builder_add_schema (builder, &(GprofSchema){ text });

  for (int i = 0; i < n_markers; i++)
    gprof_builder_add_marker (builder, 0, &(GprofMarker){ .stack = GPROF_NONE, .schema = schema });

  g_autoptr (GprofProfile) profile = gprof_builder_finish (builder, &(GprofProfileInfo){ 1 });
  g_autoptr (GprofExport) job = gprof_export_new ("gecko", NULL, NULL);
  g_autoptr (GOutputStream) nowhere = gprof_fixture_open_null_stream ();
  GString *warnings = g_string_new (NULL);
  g_assert_true (gprof_export_run (job, profile, nowhere,
                                   &(GprofMonitor){ .warn = keep_warning, .data = warnings }, NULL));
  return g_string_free (warnings, FALSE);
}

static void
test_writing_past_the_limit_warns (void)
{
  g_autofree char *small = export_texts (10, 1 << 20);
  g_autofree char *large = export_texts (1024, 1 << 20);

  g_assert_cmpstr (small, ==, "");
  g_assert_nonnull (strstr (large, "cannot read it back"));
}

int
main (int argc, char **argv)
{
  static GprofProfile *(*const builders[]) (void) = {
    gprof_fixture_full, gprof_fixture_empty, gprof_fixture_hostile, build_generated, build_awkward,
  };

  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_data_func ("/gecko/nothing-is-lost/full", &builders[0], test_nothing_is_lost);
  g_test_add_data_func ("/gecko/nothing-is-lost/empty", &builders[1], test_nothing_is_lost);
  g_test_add_data_func ("/gecko/nothing-is-lost/hostile", &builders[2], test_nothing_is_lost);
  g_test_add_data_func ("/gecko/nothing-is-lost/generated", &builders[3], test_nothing_is_lost);
  g_test_add_data_func ("/gecko/nothing-is-lost/awkward", &builders[4], test_nothing_is_lost);
  g_test_add_func ("/gecko/reading-can-be-cancelled", test_reading_can_be_cancelled);
  g_test_add_func ("/gecko/writing-past-the-limit-warns", test_writing_past_the_limit_warns);
  return g_test_run ();
}
