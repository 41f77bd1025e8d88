#pragma once

/* What the process, and the recorder in it, use. */

#include "signal/gprof-layout.h"

/* Forgets the history, for a fresh recording. */
void gprof_usage_reset (void);

/* For the watcher: writes the built-in counters, and adds to the history, if they are due. Before the ring is
 * read, CPU time that no thread has accounted for is always due. */
void gprof_usage_begin (int64_t now);
void gprof_usage_update (int64_t now, bool is_to_be_read);

/* Once, when libunwind has been loaded. */
void gprof_usage_find_unwinder (void);

/* Brings the header's figures of the recorder's own memory up to date. */
void gprof_usage_measure_recorder (void);

/* The heap probe's private memory, which counts as ours. */
void gprof_usage_set_heap_index (const void *start, size_t size);
