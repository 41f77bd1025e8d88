#pragma once

#include "gprof-profile.h"

/* How long the machine was suspended from START to END of the profile's time line, which leaves that time
 * out, by the markers of one process. */
gint64 gprof_sum_suspends (GprofProfile *profile, guint32 process, gint64 start, gint64 end);
