#pragma once

/* Makes and maps the process's ring. The caller holds the recorder's lock, and the writer is closed. */

#include "gprof-recorder.h"

/* Leaves an empty ring of about BUFFER_SIZE: the present one where it fits, or else a new one, which inherits
 * the tables and is handed to the collectors. */
GprofFailure gprof_ring_prepare (uint64_t buffer_size, bool with_heap);
void gprof_ring_open_writer (void);
GprofRingView gprof_ring_get_view (void);

/* NULL unless they were asked for, and there was room. */
GprofHeapTables *gprof_ring_get_heap (void);

/* In a forked child, which still sees its parent's tables and must not write to them. */
void gprof_ring_disown (void);

/* Zero without /proc. */
uint64_t gprof_ring_get_pid_namespace (void);

/* A sealed memfd with a copy of the ring, or -1. */
int gprof_ring_duplicate (void);
