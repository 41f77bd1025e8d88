#pragma once

#include <glib.h>

/* Watches CONTEXT for as long as it lives. Watching it again does nothing. */
void gprof_main_loop_watch (GMainContext *context);

/* Makes the watched loops turn, so that one which is asleep is seen to be idle, and has the watcher inspect
 * those that do not. */
void gprof_main_loop_wake_all (void);
