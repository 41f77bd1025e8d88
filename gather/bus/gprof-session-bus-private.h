#pragma once

#include <gio/gio.h>

/* What the profiler's object and its clients share. */

#define GPROF_BUS_INTERFACE "org.libgprof.Profiler1"
#define GPROF_BUS_PATH "/org/libgprof/Profiler1"
/* Followed by a pid. */
#define GPROF_BUS_NAME_PREFIX GPROF_BUS_INTERFACE ".p"
#define GPROF_BUS_ERROR_PREFIX GPROF_BUS_INTERFACE ".Error."

/* The session bus's address, without any part that would launch a bus. */
char *gprof_find_session_bus (GError **error);

/* Makes a connection that nobody shares, and whose loss does not end the process. */
GDBusConnection *gprof_connect_to_bus (const char *address, GError **error);

/* Calls a method of the bus itself. */
GVariant *gprof_ask_bus (GDBusConnection *connection, const char *method, GVariant *arguments,
                         const char *reply_type, GError **error);

/* Lets GDBus turn GPROF_ERROR codes into error names, and back. */
void gprof_register_bus_errors (void);
