#include "gprof-debuginfod-private.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"
#define DEFAULT_TIMEOUT_SECONDS 30

/* The client is loaded on demand: it brings curl and a TLS library, which no application should get unasked.
 */
typedef struct debuginfod_client Client;

typedef struct
{
  Client *(*begin) (void);
  void (*end) (Client *client);
  int (*find_debuginfo) (Client *client, const unsigned char *build_id, int length, char **path);
  void (*set_progressfn) (Client *client, int (*progress) (Client *client, long done, long total));
} ClientFunctions;

struct _GprofDebuginfod
{
  ClientFunctions call;
  Client *client;
  const GprofMonitor *monitor;
  gint64 timeout;
  gint64 last_progress_time;
  long n_bytes_done;
  gboolean has_timed_out;
  gboolean has_warned;
};

static _Thread_local GprofDebuginfod *downloading;

static gboolean
is_overdue (GprofDebuginfod *self)
{
  return g_get_monotonic_time () - self->last_progress_time >= self->timeout;
}

/* Called about once a second at least; returns whether to give up. */
static int
on_progress (Client *client, long done, long total)
{
  GprofDebuginfod *self = downloading;

  /* Without a total, DONE may merely count the client's turns. */
  if (total > 0 && done != self->n_bytes_done)
    {
      self->n_bytes_done = done;
      self->last_progress_time = g_get_monotonic_time ();
    }
  gprof_monitor_progress (self->monitor, "download", total > 0 ? CLAMP ((double) done / total, 0, 1) : 0);
  return is_overdue (self) || g_cancellable_is_cancelled (gprof_monitor_get_cancellable (self->monitor));
}

static gboolean
load_client (ClientFunctions *call)
{
  void *library = dlopen (CLIENT_LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

  if (library == NULL)
    return FALSE;

  *call = (ClientFunctions){ dlsym (library, "debuginfod_begin"), dlsym (library, "debuginfod_end"),
                             dlsym (library, "debuginfod_find_debuginfo"),
                             dlsym (library, "debuginfod_set_progressfn") };
  dlclose (library);
  return call->begin != NULL && call->end != NULL && call->find_debuginfo != NULL &&
         call->set_progressfn != NULL;
}

GprofDebuginfod *
gprof_debuginfod_new (const GprofMonitor *monitor)
{
  const char *urls = secure_getenv ("DEBUGINFOD_URLS") ?: "";
  ClientFunctions call;
  Client *client;
  gint64 seconds;

  if (urls[strspn (urls, " ")] == '\0')
    {
      gprof_monitor_warn (monitor, _ ("No symbols were downloaded: DEBUGINFOD_URLS names no server"));
      return NULL;
    }
  if (!load_client (&call) || (client = call.begin ()) == NULL)
    {
      gprof_monitor_warn (monitor, _ ("No symbols were downloaded: libdebuginfod is not installed"));
      return NULL;
    }
  if (!g_ascii_string_to_signed (secure_getenv ("DEBUGINFOD_TIMEOUT") ?: "", 10, 1, G_MAXINT, &seconds, NULL))
    seconds = DEFAULT_TIMEOUT_SECONDS;

  call.set_progressfn (client, on_progress);
  return g_memdup2 (&(GprofDebuginfod){ call, client, monitor, seconds * G_USEC_PER_SEC },
                    sizeof (GprofDebuginfod));
}

void
gprof_debuginfod_free (GprofDebuginfod *self)
{
  self->call.end (self->client);
  g_free (self);
}

static void
report_failure (GprofDebuginfod *self, int code)
{
  g_autofree char *message = NULL;

  /* One wait is enough: a profile has dozens of libraries. */
  self->has_timed_out = code == ETIME || is_overdue (self);
  if (self->has_timed_out)
    message = g_strdup (_ ("Stopped downloading symbols: the debuginfod server does not answer"));
  else if (code != ENOENT && !self->has_warned)
    message = g_strdup_printf (_ ("Could not download symbols: %s"), g_strerror (code));
  else
    return;

  self->has_warned = TRUE;
  gprof_monitor_warn (self->monitor, message);
}

char *
gprof_debuginfod_fetch (GprofDebuginfod *self, const char *build_id)
{
  GCancellable *cancellable = gprof_monitor_get_cancellable (self->monitor);
  char *path = NULL;

  if (self->has_timed_out || g_cancellable_is_cancelled (cancellable))
    return NULL;

  self->n_bytes_done = 0;
  self->last_progress_time = g_get_monotonic_time ();
  downloading = self;
  int fd = self->call.find_debuginfo (self->client, (const unsigned char *) build_id, 0, &path);
  downloading = NULL;

  if (fd >= 0)
    {
      close (fd);
      return path;
    }
  if (!g_cancellable_is_cancelled (cancellable))
    report_failure (self, -fd);
  return NULL;
}
