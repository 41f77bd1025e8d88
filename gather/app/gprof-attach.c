/* gprof_attach(), which makes an application ready to be profiled. */

#include "gprof-attach.h"

#include "gather/bus/gprof-bus-private.h"
#include "gprof-attach-private.h"
#include "gprof-record-action-private.h"
#include "libgprof/gprof-paths-private.h"
#include "libgprof/gprof-profiler-private.h"

static void
copy_property (GApplication *app, const char *property, const char *key)
{
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (app), property);
  g_autofree char *value = NULL;

  if (spec != NULL && spec->value_type == G_TYPE_STRING && (spec->flags & G_PARAM_READABLE))
    g_object_get (app, property, &value, NULL);
  if (value != NULL)
    gprof_profiler_set_metadata (gprof_profiler_get_default (), key, value);
}

static void
describe_application (GApplication *app)
{
  copy_property (app, "application-id", "application-id");
  /* GApplication has this from GLib 2.80 on. */
  copy_property (app, "version", "application-version");
}

void
gprof_private_attach_guest (gboolean join_bus)
{
  gprof_private_init_i18n ();
  gprof_profiler_watch_context (gprof_profiler_get_default (), NULL);
  if (g_application_get_default () != NULL)
    describe_application (g_application_get_default ());
  if (join_bus)
    gprof_bus_join ();
}

static void
follow_application (GApplication *app)
{
  gboolean is_primary = g_application_get_is_registered (app) && !g_application_get_is_remote (app);

  describe_application (app);
  gprof_bus_set_application_connection (app, is_primary ? g_application_get_dbus_connection (app) : NULL);
}

static void
forget_application (gpointer app)
{
  gprof_bus_set_application_connection (app, NULL);
}

/**
 * gprof_attach:
 * @app: (nullable): the application, or `NULL` in a plain GLib program
 *
 * Makes this program ready to be profiled. Call it on the main thread, before or after @app is registered.
 *
 * The profiler stays dormant until it is started, by [method@Gprof.Profiler.start], `GPROF_STARTUP=1` or
 * `gprofctl`. It watches the default main context and is reachable on the session bus, if there is one. @app
 * also gets the actions `gprof-record`, a toggle that records and saves a profile, and `gprof-redact`, whose
 * state says whether such a profile leaves out private details.
 *
 * It never waits for the bus and cannot fail. Calling it again changes nothing.
 *
 * Since: 1.0
 */
void
gprof_attach (GApplication *app)
{
  static const char attached_key[] = "gprof-attached";

  g_return_if_fail (app == NULL || G_IS_APPLICATION (app));

  gprof_private_attach_guest (TRUE);
  if (app == NULL || g_object_get_data (G_OBJECT (app), attached_key) != NULL)
    return;

  g_object_set_data_full (G_OBJECT (app), attached_key, app, forget_application);
  g_signal_connect (app, "notify::is-registered", G_CALLBACK (follow_application), NULL);
  follow_application (app);
  gprof_add_record_action (G_ACTION_MAP (app));
}
