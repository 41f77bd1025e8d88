#pragma once

#include "gather/report/gprof-report-private.h"
#include "gprof-limit-private.h"

/* These are also gprofctl's exit statuses. */
typedef enum
{
  GPROF_VERDICT_PASS,
  GPROF_VERDICT_FAIL,
  GPROF_VERDICT_UNKNOWN,
} GprofVerdict;

/* Judges PROFILE by an array of GprofLimit, and explains each verdict in TEXT. One certain failure settles
 * the whole, whatever else is unknown. */
GprofVerdict gprof_gate_judge (GprofProfile *profile, GPtrArray *limits, const GprofLayout *layout,
                               char **text);
