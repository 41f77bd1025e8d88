#pragma once

/* What the environment asks of a process as it loads the recorder. */

#include "signal/gprof-layout.h"

void gprof_startup_run (void);

/* Whether GPROF_STARTUP is on. */
GPROF_RECORDER_API bool gprof_startup_is_requested (void);

/* Adds any warning about a variable; and what is known of the time before the recording, if it is the one
 * that begins with the program. */
void gprof_startup_describe (GprofRing *ring);

/* Whether a forked child goes on recording. */
bool gprof_startup_includes_children (void);
