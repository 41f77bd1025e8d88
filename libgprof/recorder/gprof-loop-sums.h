#pragma once

/* Sums up a loop's dispatches by source and callback. All of this is for the loop's own thread. */

#include "gprof-sources.h"

/* THREAD's entry in the ring, or NULL if other threads have them all. */
GprofLoopEntry *gprof_loop_sums_get_entry (const GprofThread *thread);

/* Adds a dispatch that took OWN_TIME outside any nested loop. Returns its sum, or NULL. */
const GprofDispatchSum *gprof_loop_sums_add (const GprofThread *thread, const GprofTimedDispatch *dispatch,
                                             int64_t own_time, int64_t end);

/* Writes the sums, and leaves the entry to another thread. */
void gprof_loop_sums_release (const GprofThread *thread);
