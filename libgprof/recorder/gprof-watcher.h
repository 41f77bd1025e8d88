#pragma once

/* The recorder's one thread. It finds new threads and inspects blocked ones, and sleeps while the application
 * does. The caller of start and stop holds the recorder's lock. */

#include "signal/gprof-base.h"

/* True on a thread that is creating the watcher. */
extern GPROF_THREAD_LOCAL bool gprof_is_starting_watcher;

void gprof_watcher_start (void);
/* Returns whether it was running. */
bool gprof_watcher_stop (void);
/* Has it inspect every thread now, and waits a short while for that. */
void gprof_watcher_catch_up (void);
bool gprof_watcher_is_running (void);
void gprof_watcher_forget (void);

/* A probe's work, done before each SLEEP. It may take no lock. Returns whether it has more to do at once. */
typedef bool (*GprofWatcherTask) (int64_t sleep);
#define GPROF_WATCHER_ENDS INT64_MAX

extern _Atomic GprofWatcherTask gprof_watcher_task;
