#pragma once

#include <gio/gio.h>

/* The profiler's presence on the session bus. It has a thread of its own, which answers while the main thread
 * is stuck or the worker busy. None of these waits for the bus, and without one they do nothing. */

/* On the main thread: connects and takes the name for our pid, once. */
void gprof_bus_join (void);

/* Also offers the object on OWNER's CONNECTION, in place of any that OWNER had. CONNECTION may be NULL. */
void gprof_bus_set_application_connection (gconstpointer owner, GDBusConnection *connection);
