/* The start of a run is left out as warm-up. The rest is cut into parts of equal length, and the median of
 * each must be above that of the one before, at a fair share of the overall rate: a plateau fails that, and
 * so do noise and a single step. The rate is the Theil–Sen slope, which spikes do not move. */

#include "gprof-growth-private.h"

#include <math.h>

#include "gather/profile/gprof-spans-private.h"

#define WARM_UP_SHARE 0.25
#define N_PARTS 6
#define MIN_READINGS 8
#define MAX_READINGS 512
#define MIN_SECONDS 2
#define MIN_SHARE_OF_RATE 0.4
#define MIN_RISE_OVER_NOISE 4
#define MIN_RISE_IN_BYTES (128 * 1024)

typedef struct
{
  guint length;
  double seconds[MAX_READINGS];
  double values[MAX_READINGS];
} Readings;

static int
compare_numbers (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (*(const double *) a, *(const double *) b);
}

static double
find_median (const double *numbers, gsize length)
{
  g_autofree double *sorted = g_memdup2 (numbers, length * sizeof *numbers);

  qsort (sorted, length, sizeof *sorted, compare_numbers);
  return sorted[(length - 1) / 2] / 2 + sorted[length / 2] / 2;
}

static double
find_slope (const Readings *self)
{
  g_autofree double *slopes = g_new (double, self->length * self->length / 2);
  gsize n_slopes = 0;

  for (guint i = 0; i < self->length; i++)
    for (guint j = i + 1; j < self->length; j++)
      if (self->seconds[j] > self->seconds[i])
        slopes[n_slopes++] = (self->values[j] - self->values[i]) / (self->seconds[j] - self->seconds[i]);
  return n_slopes > 0 ? find_median (slopes, n_slopes) : 0;
}

/* The median distance of the readings from their line. */
static double
find_noise (const Readings *self, double slope)
{
  g_autofree double *residuals = g_new (double, self->length);

  for (guint i = 0; i < self->length; i++)
    residuals[i] = self->values[i] - slope * self->seconds[i];

  double middle = find_median (residuals, self->length);
  for (guint i = 0; i < self->length; i++)
    residuals[i] = fabs (residuals[i] - middle);
  return find_median (residuals, self->length);
}

static gboolean
rises_throughout (const Readings *self, double seconds, double slope)
{
  double last_time = 0, last_value = 0;

  for (guint part = 0, first = 0, end = 0; part < N_PARTS; part++, first = end)
    {
      while (end < self->length &&
             (part == N_PARTS - 1 || self->seconds[end] < seconds * (part + 1) / N_PARTS))
        end++;
      if (end == first)
        return FALSE;

      double time = find_median (self->seconds + first, end - first);
      double value = find_median (self->values + first, end - first);
      if (part > 0 && value - last_value < MIN_SHARE_OF_RATE * slope * (time - last_time))
        return FALSE;
      last_time = time;
      last_value = value;
    }
  return TRUE;
}

gboolean
gprof_growth_measure (const GprofSeries *series, GprofGrowth *growth)
{
  if (!series->is_history || series->length < MIN_READINGS)
    return FALSE;

  g_autofree Readings *readings = g_new0 (Readings, 1);
  gint64 end = series->times[series->length - 1];
  gint64 length = (end - series->times[0]) * (1 - WARM_UP_SHARE);
  double seconds = length / 1e9;

  for (guint32 i = 0; i < series->length; i += (series->length - 1) / MAX_READINGS + 1)
    if (series->times[i] >= end - length)
      {
        readings->seconds[readings->length] = (series->times[i] - (end - length)) / 1e9;
        readings->values[readings->length++] = series->values[i];
      }
  if (seconds < MIN_SECONDS || readings->length < MIN_READINGS)
    return FALSE;

  double slope = find_slope (readings), rise = slope * seconds;
  *growth = (GprofGrowth){ series, slope, length };
  return isfinite (rise) && rise > (series->unit == GPROF_UNIT_BYTES ? MIN_RISE_IN_BYTES : 0) &&
         rise > MIN_RISE_OVER_NOISE * find_noise (readings, slope) &&
         rises_throughout (readings, seconds, slope);
}
