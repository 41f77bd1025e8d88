#pragma once

/* The threads that libgprof starts for itself, other than the watcher. They are not sampled, and their CPU
 * time is counted as the profiler's. They may begin before the first recording, and outlive any. */

#include "signal/gprof-base.h"

/* Such a thread calls these first and last. */
GPROF_RECORDER_API void gprof_own_threads_enter (void);
GPROF_RECORDER_API void gprof_own_threads_leave (void);

bool gprof_own_threads_contain (int32_t tid);
unsigned gprof_own_threads_count (void);
void gprof_own_threads_forget (void);
