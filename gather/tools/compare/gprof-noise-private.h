#pragma once

#include <glib.h>

/* One figure in each run of one side of a comparison. */
typedef struct
{
  guint n_runs;
  double mean;
  double squared_deviations;
  /* What sampling alone adds to the variance, summed over the runs; 0 for a figure that is not sampled. */
  double sampling_variance;
} GprofRuns;

void gprof_runs_add (GprofRuns *self, double value, double sampling_variance);

/* How far two means differ by chance. Both are NAN when nothing is known of that. */
typedef struct
{
  double standard_error;
  /* The chance of a difference at least as large between like sides. */
  double p_value;
} GprofNoise;

/* RESOLUTION is the least step of a figure that is not sampled. */
GprofNoise gprof_noise_estimate (const GprofRuns *before, const GprofRuns *after, double resolution);
