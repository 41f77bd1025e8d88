#pragma once

#include "gprof-profile.h"

typedef struct
{
  const GprofSeries *series;
  double per_second;
  /* The nanoseconds that the rate was measured over. */
  gint64 length;
} GprofGrowth;

/* Whether SERIES kept rising to its end, by more than it wobbles. */
gboolean gprof_growth_measure (const GprofSeries *series, GprofGrowth *growth);
