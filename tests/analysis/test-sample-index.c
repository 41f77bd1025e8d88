#include "gather/report/gprof-sample-index-private.h"
#include "sketch.h"

#define SEED 1
#define N_SPANS 200

/* A sample ends at each millisecond, and a few reach far back. */
static GprofProfile *
sketch_scattered_waits (GRand *random, gint32 n_samples)
{
  Sketch sketch = sketch_begin ();

  for (gint32 end = 1; end <= n_samples; end++)
    {
      gint32 length = g_rand_int_range (random, 0, 150) == 0 ? g_rand_int_range (random, 1, end + 1) : 1;

      sketch.now = MS (end - length);
      sketch_wait (&sketch, GPROF_SAMPLE_BLOCKED, length, NULL);
    }
  return sketch_finish (&sketch);
}

static void
compare_with_scan (const GprofSampleIndex *sample_index, const GprofSamples *samples, GprofSpan span)
{
  guint32 found = gprof_sample_index_first (sample_index, 0, span);

  for (guint32 i = 0; i < samples->length; i++)
    if (samples->times[i] > span.start && samples->times[i] - samples->durations[i] <= span.end)
      {
        g_assert_cmpuint (found, ==, i);
        found = gprof_sample_index_next (sample_index, 0, span, found);
      }
  g_assert_cmpuint (found, ==, GPROF_NONE);
}

static void
test_same_as_scan (void)
{
  static const gint32 sizes[] = { 0, 1, 63, 64, 65, 127, 128, 129, 255, 256, 1000, 4096, 5000 };
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      g_autoptr (GprofProfile) profile = sketch_scattered_waits (random, sizes[i]);
      const GprofSamples *samples = gprof_profile_get_thread (profile, 0)->samples;
      GprofSampleIndex *sample_index = gprof_sample_index_new (profile);

      g_assert_cmpuint (samples->length, ==, sizes[i]);
      compare_with_scan (sample_index, samples, (GprofSpan){ G_MININT64, G_MAXINT64 });
      for (guint j = 0; j < N_SPANS; j++)
        {
          gint32 start = g_rand_int_range (random, -2, sizes[i] + 2);
          gint32 end = start + g_rand_int_range (random, 0, 100);

          compare_with_scan (sample_index, samples, (GprofSpan){ MS (start), MS (end) });
        }
      gprof_sample_index_free (sample_index);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/reach/finds-what-a-scan-of-every-sample-finds", test_same_as_scan);
  return g_test_run ();
}
