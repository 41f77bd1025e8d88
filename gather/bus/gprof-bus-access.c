/* Admits only D-Bus callers who run as our own user. */

#include "gprof-bus-access-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-session-bus-private.h"

/* A bus never gives out a unique name twice, so a run of calls needs one check. */
#define LAST_ADMITTED_KEY "gprof-last-admitted"

static GVariant *
ask_for_user (GDBusConnection *connection, const char *name)
{
  return name != NULL
             ? gprof_ask_bus (connection, "GetConnectionUnixUser", g_variant_new ("(s)", name), "(u)", NULL)
             : NULL;
}

gboolean
gprof_bus_check_caller (GDBusConnection *connection, const char *sender, GError **error)
{
  if (sender != NULL && g_strcmp0 (sender, g_object_get_data (G_OBJECT (connection), LAST_ADMITTED_KEY)) == 0)
    return TRUE;

  g_autoptr (GVariant) theirs = ask_for_user (connection, sender);
  /* In a user namespace, getuid() is not the number that the bus knows us by. */
  g_autoptr (GVariant) ours = ask_for_user (connection, g_dbus_connection_get_unique_name (connection));

  if (theirs == NULL || ours == NULL || !g_variant_equal (theirs, ours))
    {
      g_set_error_literal (error, G_DBUS_ERROR, G_DBUS_ERROR_ACCESS_DENIED,
                           _ ("Only the user who runs this process may use its profiler"));
      return FALSE;
    }
  g_object_set_data_full (G_OBJECT (connection), LAST_ADMITTED_KEY, g_strdup (sender), g_free);
  return TRUE;
}
