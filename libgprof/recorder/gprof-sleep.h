#pragma once

/* The watcher's two kinds of sleep, and how another thread ends them. */

#include "signal/gprof-base.h"

/* Ends the sleep, and any later one until the watcher has taken note. */
void gprof_sleep_interrupt (void);
bool gprof_sleep_is_interrupted (void);
void gprof_sleep_take_interruption (void);

/* The application does not end this one, and so pays nothing for it. */
void gprof_sleep (int64_t duration);

/* A turn of a loop, a tick or a new thread ends this one. HAS_TURNED says whether a turn has begun too early
 * to do that. Returns whether the application woke us. */
bool gprof_sleep_until_woken (int64_t duration, bool (*has_turned) (void));
