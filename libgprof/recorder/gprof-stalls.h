#pragma once

/* Tells the ring's readers of stalls, also of one that never ends. For the watcher alone. */

#include "signal/gprof-thread.h"

/* The process stood still in this time, which is therefore no stall. */
void gprof_stalls_note_gap (int64_t start, int64_t end);

void gprof_stalls_check_thread (GprofThread *thread, int64_t now);
void gprof_stalls_end_thread (GprofThread *thread);
