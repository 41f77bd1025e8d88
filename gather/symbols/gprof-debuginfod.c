/* Downloads debug files from debuginfod servers. */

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
  char **given_environment; /* while ours stands in for it */
  long n_bytes_done;
  gboolean has_data;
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

  /* Until a server answers, there is no total and DONE counts these calls. A server need not give a total. */
  if (done != self->n_bytes_done && (total > 0 || done > self->n_bytes_done + 1))
    {
      self->has_data = TRUE;
      self->last_progress_time = g_get_monotonic_time ();
    }
  self->n_bytes_done = done;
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

/* The client gives up on a download below 100 KiB a second, and only this variable turns that off. Other
 * threads may be in getenv(), so the environment is exchanged whole and neither is freed. Returns the old
 * one. */
static char **
lift_speed_limit (void)
{
  static GSList *environments;
  char **given = environ;

  environments =
      g_slist_prepend (environments, g_environ_setenv (g_get_environ (), "DEBUGINFOD_TIMEOUT", "0", TRUE));
  g_atomic_pointer_set (&environ, (char **) environments->data);
  return given;
}

GprofDebuginfod *
gprof_debuginfod_new (const GprofMonitor *monitor, gboolean owns_environment)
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

  const GprofDebuginfod self = { call, client, monitor, seconds * G_USEC_PER_SEC,
                                 .given_environment = owns_environment ? lift_speed_limit () : NULL };
  return g_memdup2 (&self, sizeof self);
}

void
gprof_debuginfod_free (GprofDebuginfod *self)
{
  self->call.end (self->client);
  if (self->given_environment != NULL)
    g_atomic_pointer_set (&environ, self->given_environment);
  g_free (self);
}

static void
report_failure (GprofDebuginfod *self, int code)
{
  g_autofree char *message = NULL;

  /* One wait is enough: a profile has dozens of libraries. */
  self->has_timed_out = (code == ETIME && !self->has_data) || is_overdue (self);
  if (self->has_timed_out)
    message = g_strdup (_ ("Stopped downloading symbols: the debuginfod server does not answer"));
  else if (code == ETIME && !self->has_warned)
    message = g_strdup (_ ("A download of symbols was too slow for libdebuginfod; “gprofctl convert "
                           "--debuginfod” waits for it"));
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
  self->has_data = FALSE;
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
