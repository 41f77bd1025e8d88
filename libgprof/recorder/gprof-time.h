#pragma once

/* Keeps our clock on the machine's time line, also under faketime or in a time namespace, and notices when
 * the machine has been suspended. */

#include "signal/gprof-base.h"

/* Once, at load. */
void gprof_time_init (void);
/* For when the process may have entered another time namespace. */
void gprof_time_find_offsets (void);

/* What to add to a time that the host has just read from its monotonic clock. */
int64_t gprof_time_get_host_correction (void);

/* The time since the machine booted, suspends included; and when this process began on that clock, in the
 * kernel's ticks, or 0. */
int64_t gprof_time_read_uptime (void);
uint64_t gprof_time_read_birth_ticks (void);

/* How long the machine has been suspended since it booted. The monotonic clock leaves that out. */
GPROF_RECORDER_API int64_t gprof_time_read_suspended (void);
/* Writes a marker if that has grown past what the ring's header says. For the watcher alone. */
void gprof_time_check_suspend (void);
