#pragma once

#include "gprof-limit-private.h"
#include "gprof-report-private.h"

/* These are also gprofctl's exit statuses. */
typedef enum
{
  GPROF_VERDICT_PASS,
  GPROF_VERDICT_FAIL,
  GPROF_VERDICT_UNKNOWN,
} GprofVerdict;

/* Judges PROFILE by an array of GprofLimit, and explains each verdict in TEXT. One certain failure settles
 * the whole, whatever else is unknown. */
GPROF_PRIVATE GprofVerdict gprof_private_gate_judge (GprofProfile *profile, GPtrArray *limits,
                                                     const GprofLayout *layout, char **text);
