#pragma once

/* The mode “stalls”. A thread is on standby, with neither ticks nor inspections, unless its loop is slow or a
 * slow loop waits for it. For the watcher alone. */

#include "gprof-gaps.h"
#include "signal/gprof-thread.h"

typedef enum
{
  GPROF_NEED_NONE,
  GPROF_NEED_POSSIBLE, /* a slow loop waits for an unknown thread */
  GPROF_NEED_CERTAIN,
} GprofNeed;

/* Before each pass over the threads. Returns whether any is to be sampled. */
bool gprof_standby_begin_round (int64_t now);
GprofNeed gprof_standby_get_need (const GprofThread *thread);
/* After an inspection of THREAD: if its turn is long, the threads that it waits for are needed too. */
void gprof_standby_follow_waits (const GprofThread *thread);

/* Sleeps, and looks at nothing but the loops' clocks, until a round is needed: at the latest after DURATION,
 * or BUSY_DURATION after a turn. */
void gprof_standby_wait (GprofGapFinder *gaps, int64_t duration, int64_t busy_duration);
