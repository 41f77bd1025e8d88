/* flood NAME COUNT ARGUMENTS: calls Capture COUNT times without waiting, and prints each answer. */

#include <gio/gio.h>
#include <stdio.h>

static void
print_answer (GObject *bus, GAsyncResult *result, gpointer n_open)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_connection_call_finish (G_DBUS_CONNECTION (bus), result, &error);
  g_autofree char *name = error != NULL ? g_dbus_error_get_remote_error (error) : NULL;

  puts (error == NULL ? "ok" : name ?: error->message);
  --*(gint64 *) n_open;
}

int
main (int argc, char **argv)
{
  g_autoptr (GDBusConnection) bus = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  gint64 n_open = 0;

  setvbuf (stdout, NULL, _IOLBF, 0);
  for (; n_open < g_ascii_strtoll (argv[2], NULL, 10); n_open++)
    g_dbus_connection_call (bus, argv[1], "/org/libgprof/Profiler1", "org.libgprof.Profiler1", "Capture",
                            g_variant_new_parsed (argv[3]), NULL, G_DBUS_CALL_FLAGS_NONE, G_MAXINT, NULL,
                            print_answer, &n_open);
  while (n_open > 0)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
