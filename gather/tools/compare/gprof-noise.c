/* Estimates how far two sets of runs differ by chance. */

#include "gprof-noise-private.h"

#include <math.h>

void
gprof_runs_add (GprofRuns *self, double value, double sampling_variance)
{
  double step = value - self->mean;

  self->mean += step / ++self->n_runs;
  self->squared_deviations += step * (value - self->mean);
  self->sampling_variance += sampling_variance;
}

/* Both tails of Student's distribution, by the finite series that whole degrees of freedom allow. */
static double
find_student_tails (double t, guint freedom)
{
  double angle = atan (fabs (t) / sqrt (freedom)), cosine = cos (angle);
  double sum = 0, term = freedom % 2 == 1 ? cosine : 1;

  for (guint power = freedom % 2; power + 2 <= freedom; power += 2)
    {
      sum += term;
      term *= cosine * cosine * (power + 1) / (power + 2);
    }
  return MAX (0, 1 - (freedom % 2 == 1 ? (angle + sin (angle) * sum) * M_2_PI : sin (angle) * sum));
}

static double
get_variance (const GprofRuns *runs, double least)
{
  return MAX (least, runs->squared_deviations / (runs->n_runs - 1));
}

GprofNoise
gprof_noise_estimate (const GprofRuns *before, const GprofRuns *after, double resolution)
{
  double change = after->mean - before->mean;
  double sampling_variance = before->sampling_variance + after->sampling_variance;

  if (before->n_runs == 1 && after->n_runs == 1)
    return sampling_variance > 0
               ? (GprofNoise){ sqrt (sampling_variance), erfc (fabs (change) / sqrt (2 * sampling_variance)) }
               : (GprofNoise){ NAN, NAN };

  /* A few runs may agree exactly, although a figure is only known to a sample's length. */
  if (sampling_variance > 0)
    resolution = sampling_variance / (before->mean * before->n_runs + after->mean * after->n_runs);

  /* A side with one run is taken to spread as the other does. */
  double least = resolution * resolution / 2;
  double first = get_variance (before->n_runs > 1 ? before : after, least) / before->n_runs;
  double second = get_variance (after->n_runs > 1 ? after : before, least) / after->n_runs;
  guint freedom = before->n_runs + after->n_runs - 2;

  /* With sides of one size Student's test stands unequal spreads; with others it needs Welch's correction. */
  if (before->n_runs != after->n_runs && MIN (before->n_runs, after->n_runs) > 1)
    freedom = MAX (1, pow (first + second, 2) /
                          (first * first / (before->n_runs - 1) + second * second / (after->n_runs - 1)));
  return (GprofNoise){ sqrt (first + second), find_student_tails (change / sqrt (first + second), freedom) };
}
