#pragma once

#include "gprof-capture-private.h"

/* Captures this process's stalls while it records with a stall folder set. DONE hears of each capture, with
 * GPROF_STALL_REASON as its data. Call it once, on the thread that loads the library. */
void gprof_stall_watch_init (void (*done) (const GprofCaptureResult *result, gpointer reason));

/* Call it, on any thread, when the profiler's state or stall folder has changed. */
void gprof_stall_watch_update (void);
