#pragma once

#include <gio/gio.h>

/* The object itself, which may be on several connections. */

/* On the bus thread, whose context then gets the calls. */
void gprof_bus_object_export (GDBusConnection *connection);
void gprof_bus_object_unexport (GDBusConnection *connection);

/* On the bus thread: emits PropertiesChanged, unless the state is the one last emitted. */
void gprof_bus_object_emit_state (void);

/* On any thread. */
void gprof_bus_object_emit_captured (const char *path, const char *reason);
