#pragma once

/* Takes the stack of an allocation, and keeps it in the heap probe's tree of stacks. */

#include "gprof-heap-live.h"

/* Sets the time, thread and node of ENTRY, and returns with the lock held. It returns NULL instead while not
 * recording, and on the profiler's own threads. With SKIPS_HOOKS, the stack leaves the probes' frames out. */
GprofHeapTables *gprof_heap_describe_and_lock (GprofHeapEntry *entry, const GprofRegisters *caller,
                                               bool skips_hooks);
