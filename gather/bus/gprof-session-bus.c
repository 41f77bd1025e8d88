/* Finds and connects to the session bus, for the profiler and its clients. */

#include "gprof-session-bus-private.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

#include "gprof-error.h"

#define BUS_TIMEOUT_MS 25000

static char *
build_default_address (void)
{
  const char *folder = secure_getenv ("XDG_RUNTIME_DIR");
  g_autofree char *path = folder != NULL ? g_build_filename (folder, "bus", NULL) : NULL;

  if (path == NULL || !g_file_test (path, G_FILE_TEST_EXISTS))
    return g_strdup ("");

  g_autofree char *escaped = g_dbus_address_escape_value (path);
  return g_strconcat ("unix:path=", escaped, NULL);
}

char *
gprof_find_session_bus (GError **error)
{
  g_autofree char *given = g_strdup (secure_getenv ("DBUS_SESSION_BUS_ADDRESS")) ?: build_default_address ();
  g_auto (GStrv) parts = g_strsplit (given, ";", -1);
  g_autoptr (GString) address = g_string_new (NULL);

  for (guint i = 0; parts[i] != NULL; i++)
    if (*parts[i] != '\0' && !g_str_has_prefix (parts[i], "autolaunch:") &&
        !g_str_has_prefix (parts[i], "disabled:"))
      g_string_append_printf (address, "%s%s", address->len > 0 ? ";" : "", parts[i]);

  if (address->len > 0)
    return g_strdup (address->str);
  g_set_error_literal (
      error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE,
      _ ("There is no session bus: DBUS_SESSION_BUS_ADDRESS names none. “gprofctl record” needs no bus"));
  return NULL;
}

GDBusConnection *
gprof_connect_to_bus (const char *address, GError **error)
{
  GDBusConnection *connection = g_dbus_connection_new_for_address_sync (
      address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
      NULL, NULL, error);

  if (connection == NULL)
    g_prefix_error (error, _ ("Cannot reach the session bus: "));
  return connection;
}

GVariant *
gprof_ask_bus (GDBusConnection *connection, const char *method, GVariant *arguments, const char *reply_type,
               GError **error)
{
  return g_dbus_connection_call_sync (connection, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                                      "org.freedesktop.DBus", method, arguments, G_VARIANT_TYPE (reply_type),
                                      G_DBUS_CALL_FLAGS_NONE, BUS_TIMEOUT_MS, NULL, error);
}

void
gprof_register_bus_errors (void)
{
  static const GDBusErrorEntry entries[] = {
    { GPROF_ERROR_FAILED, GPROF_BUS_ERROR_PREFIX "Failed" },
    { GPROF_ERROR_NOT_STARTED, GPROF_BUS_ERROR_PREFIX "NotStarted" },
    { GPROF_ERROR_UNAVAILABLE, GPROF_BUS_ERROR_PREFIX "Unavailable" },
    { GPROF_ERROR_INVALID_OPTION, GPROF_BUS_ERROR_PREFIX "InvalidOption" },
    { GPROF_ERROR_UNKNOWN_EXPORTER, GPROF_BUS_ERROR_PREFIX "UnknownExporter" },
    { GPROF_ERROR_BAD_PLUGIN, GPROF_BUS_ERROR_PREFIX "BadPlugin" },
    { GPROF_ERROR_BAD_PROFILE, GPROF_BUS_ERROR_PREFIX "BadProfile" },
    { GPROF_ERROR_LIMIT, GPROF_BUS_ERROR_PREFIX "Limit" },
  };
  static gsize registered;

  g_dbus_error_register_error_domain (g_quark_to_string (GPROF_ERROR), &registered, entries,
                                      G_N_ELEMENTS (entries));
}
