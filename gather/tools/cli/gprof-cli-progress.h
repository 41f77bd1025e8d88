#pragma once

#include "gather/profile/gprof-monitor-private.h"

/* Prints warnings, and draws a progress bar when stderr is a terminal and the job is not over at once. Use it
 * from one thread at a time. */
const GprofMonitor *gprof_cli_get_monitor (void);

/* Takes the bar off the screen. Call it before printing a result; gprof_cli_say() does so itself. */
void gprof_cli_clear_progress (void);
