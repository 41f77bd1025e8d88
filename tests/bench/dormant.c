/* An application on the bus, with libgprof if ATTACH is defined, that prints its resident memory in KB. */

#include <gio/gio.h>
#include <stdio.h>
#ifdef ATTACH
#include <gprof.h>
#endif

int
main (void)
{
  g_autoptr (GApplication) app = g_application_new ("org.example.Dormant", G_APPLICATION_NON_UNIQUE);
  g_autofree char *memory = NULL;

  g_assert_true (g_application_register (app, NULL, NULL));
  g_assert_nonnull (g_application_get_dbus_connection (app));
#ifdef ATTACH
  gprof_attach (app);
#endif
  /* For the profiler to reach the bus. */
  g_usleep (100 * G_TIME_SPAN_MILLISECOND);
  g_assert_true (g_file_get_contents ("/proc/self/smaps_rollup", &memory, NULL, NULL));
  puts (strstr (memory, "Rss:") + strlen ("Rss:"));
  return 0;
}
