/* Tells the application and other listeners of a capture that has no caller. */

#include "gprof-announce-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-profiler.h"

typedef struct
{
  char *path;
  const char *reason;
} Announcement;

static GSList *listeners;

void
gprof_announce_add_listener (void (*listener) (const char *path, const char *reason))
{
  listeners = g_slist_append (listeners, listener);
}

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
  for (GSList *link = listeners; link != NULL; link = link->next)
    ((void (*) (const char *, const char *)) link->data) (result->path, reason);
}
