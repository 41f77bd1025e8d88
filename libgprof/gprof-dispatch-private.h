#pragma once

/* Times the dispatches of watched contexts on stock GLib, by replacing function pointers. This refines what
 * the watcher sees from outside: stalls are found and blamed without it. */

#include <glib.h>

/* Begins the timing, and extends it to a kind of source that the watcher has met. Call it on a loop's thread.
 */
void gprof_dispatch_update (void);
