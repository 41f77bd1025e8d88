/* Tells the application and the bus of a capture that has no caller. */

#include "gprof-announce-private.h"

#include <glib/gi18n-lib.h>

#include "gather/bus/gprof-bus-private.h"
#include "gprof-profiler.h"

typedef struct
{
  char *path;
  const char *reason;
} Announcement;

static gboolean
emit_captured (gpointer data)
{
  g_autofree Announcement *announcement = data;
  g_autofree char *path = announcement->path;

  g_signal_emit_by_name (gprof_profiler_get_default (), "captured", path, announcement->reason);
  return G_SOURCE_REMOVE;
}

void
gprof_announce_capture (const GprofCaptureResult *result, gpointer reason)
{
  /* Somebody asked for this file, and the log is the only way left to say that there is none. A warning could
   * be fatal to the host. */
  if (result->error != NULL)
    {
      g_message (_ ("The profile was not saved: %s"), result->error->message);
      return;
    }

  Announcement *announcement = g_new (Announcement, 1);
  *announcement = (Announcement){ g_strdup (result->path), reason };
  g_idle_add_full (G_PRIORITY_DEFAULT, emit_captured, announcement, NULL);
  gprof_bus_announce_capture (result->path, reason);
}
