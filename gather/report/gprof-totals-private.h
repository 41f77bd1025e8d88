#pragma once

#include "gprof-profile.h"

/* CPU time in nanoseconds, and the variance that sampling gives it: the sum of the samples' squares. */
typedef struct
{
  gint64 time;
  double variance;
  guint64 n_samples;
} GprofCpuTime;

typedef struct
{
  GprofCpuTime self;
  GprofCpuTime total;
} GprofTotal;

/* Sums CPU time by group of functions. GROUPS gives each function a number below N_GROUPS, or GPROF_NONE;
 * when it is NULL each function is its own group. A sample counts once in a group's total, however often the
 * group is on its stack. Returns N_GROUPS totals. */
GprofTotal *gprof_totals_new (GprofProfile *profile, const guint32 *groups, guint32 n_groups);
