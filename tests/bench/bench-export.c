/* Exports a million samples in every format, beside json-glib writing the same rows, and reads them back. */

#include <json-glib/json-glib.h>
#include <stdio.h>

#include "bench.h"
#include "gather/export/gprof-plugins-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-fixtures.h"

typedef struct
{
  char *name;
  void (*work) (gpointer self);
  GprofProfile *profile;
  const char *exporter;
  const char *options;
  GBytes *text;
} Job;

static void export(gpointer data)
{
  const Job *self = data;
  g_autoptr (GOutputStream) nowhere = gprof_fixture_open_null_stream ();

  gprof_fixture_export_to_stream (self->profile, self->exporter, self->options, nowhere);
}

static void
build_samples (JsonBuilder *builder, const GprofSamples *samples)
{
  static const char *const columns[] = { "stack", "time", "eventDelay", "threadCPUDelta" };

  json_builder_begin_object (builder);
  for (gsize column = 0; column < G_N_ELEMENTS (columns); column++)
    {
      json_builder_set_member_name (builder, columns[column]);
      json_builder_begin_array (builder);
      for (guint32 i = 0; i < samples->length; i++)
        if (column == 0)
          json_builder_add_int_value (builder, samples->stacks[i]);
        else if (column == 1)
          json_builder_add_double_value (builder, samples->times[i] / 1e6);
        else if (column == 3)
          json_builder_add_int_value (builder, samples->durations[i] / 1000);
        else if (samples->event_delays[i] != GPROF_NONE)
          json_builder_add_int_value (builder, samples->event_delays[i] / 1000);
        else
          json_builder_add_null_value (builder);
      json_builder_end_array (builder);
    }
  json_builder_end_object (builder);
}

/* Only the samples, while the exporters also write stacks, frames and names. */
static void
export_with_json_glib (gpointer data)
{
  const Job *self = data;
  g_autoptr (JsonBuilder) builder = json_builder_new ();
  g_autoptr (JsonGenerator) generator = json_generator_new ();
  g_autoptr (GOutputStream) nowhere = gprof_fixture_open_null_stream ();

  json_builder_begin_array (builder);
  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->profile); i++)
    build_samples (builder, gprof_profile_get_thread (self->profile, i)->samples);
  json_builder_end_array (builder);

  g_autoptr (JsonNode) root = json_builder_get_root (builder);
  json_generator_set_root (generator, root);
  g_assert_true (json_generator_to_stream (generator, nowhere, NULL, NULL));
}

static void
read_back (gpointer data)
{
  const Job *self = data;
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (self->text);
  g_autoptr (GprofProfile) profile = gprof_read_profile_from_stream (stream, NULL, NULL);

  g_assert_nonnull (profile);
}

static void
parse_with_json_glib (gpointer data)
{
  const Job *self = data;
  g_autoptr (JsonParser) parser = json_parser_new ();

  g_assert_true (json_parser_load_from_data (parser, g_bytes_get_data (self->text, NULL),
                                             g_bytes_get_size (self->text), NULL));
}

static double
measure_time (gpointer data)
{
  Job *job = data;
  double start = bench_now ();

  job->work (job);
  return (bench_now () - start) / 1e6;
}

static double
measure_memory (gpointer data)
{
  return bench_peak_memory (((Job *) data)->work, data) / 1e6;
}

/* The first job is the yardstick, and AIM is for the second. */
static void
compare (const char *title, GArray *jobs, double (*measure) (gpointer), guint rounds, const char *unit,
         double aim)
{
  g_autofree BenchCase *cases = g_new (BenchCase, jobs->len);

  for (guint i = 0; i < jobs->len; i++)
    cases[i] = (BenchCase){ g_array_index (jobs, Job, i).name, measure, &g_array_index (jobs, Job, i) };
  bench_run (cases, jobs->len, rounds);

  printf (" %s\n", title);
  bench_print (cases[0].name, cases[0].result, unit);
  for (guint i = 1; i < jobs->len; i++)
    bench_print_ratio (cases[i].name, cases[i].result, unit, cases[0].result, i == 1 ? aim : 0);
}

static void
add_job (GArray *jobs, Job job)
{
  g_array_append_val (jobs, job);
}

int
main (int argc, char **argv)
{
  bench_init (&argc, argv, "Exporting and reading back");

  guint32 n_samples = bench_quick ? 20000 : 1000000;
  g_autoptr (GprofProfile) profile = gprof_fixture_generate (n_samples, 4, n_samples / 50);
  g_autoptr (GBytes) text = gprof_fixture_export (profile, "gecko", NULL);
  g_auto (GStrv) exporters = gprof_list_exporters ();
  g_autoptr (GArray) writers = g_array_new (FALSE, FALSE, sizeof (Job));
  g_autoptr (GArray) readers = g_array_new (FALSE, FALSE, sizeof (Job));

  printf (" %u samples on 4 threads, %u stacks; %.1f MB of Gecko JSON\n", n_samples,
          gprof_profile_get_stacks (profile)->length, g_bytes_get_size (text) / 1e6);
  add_job (writers, (Job){ "json-glib's builder and generator", export_with_json_glib, profile });
  add_job (writers, (Job){ "gecko", export, profile, "gecko" });
  add_job (writers, (Job){ "gecko, raw layout", export, profile, "gecko", "{'layout': <'raw'>}" });
  for (char **name = exporters; *name != NULL; name++)
    if (!g_str_equal (*name, "gecko"))
      add_job (writers, (Job){ *name, export, profile, *name });
  add_job (readers, (Job){ "json-glib's parser, all at once", parse_with_json_glib, .text = text });
  add_job (readers, (Job){ "reading into a profile", read_back, .text = text });

  /* Memory comes first: GLib's allocator keeps what json-glib has freed, and would lend it unseen. */
  compare ("Memory to write, beyond the profile", writers, measure_memory, 1, "MB", 0.1);
  compare ("Memory to read", readers, measure_memory, 1, "MB", 0);
  compare ("Time to write", writers, measure_time, 3, "ms", 0.125);
  compare ("Time to read", readers, measure_time, 3, "ms", 0);
  return 0;
}
