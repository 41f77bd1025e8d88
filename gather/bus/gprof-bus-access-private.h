#pragma once

#include <gio/gio.h>

/* Whether SENDER runs as the same user as we do. A session bus may be set up to admit others, and a profile
 * reveals much. Call it on the bus thread. */
gboolean gprof_bus_check_caller (GDBusConnection *connection, const char *sender, GError **error);
