/* Downloads debug files from debuginfod servers. */

#include "gprof-debuginfod-private.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"
#define DEFAULT_TIMEOUT_SECONDS 30
/* A client that calls us at all does so once a second. */
#define TIME_TO_GIVE_UP (2 * G_TIME_SPAN_SECOND)
#define CHECK_PERIOD (100 * G_TIME_SPAN_MILLISECOND)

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
  Client *client; /* NULL once a request has been left behind with it */
  const GprofMonitor *monitor;
  gint64 timeout;
  gint64 last_progress_time;
  char **given_environment; /* while ours stands in for it */
  gboolean has_data;
  gboolean has_timed_out;
  gboolean has_warned;
};

/* A request runs on a thread of its own, which can be left behind: newer clients call us only once a server
 * has answered, so until then nothing else could end the wait. */
typedef struct
{
  ClientFunctions call;
  Client *client;
  char *build_id;
  _Atomic long n_bytes_done;
  _Atomic long n_bytes;
  _Atomic gboolean is_abandoned; /* then the client is the request's */
  GAsyncQueue *finished;
  int result;
  char *path;
} Request;

static _Thread_local Request *current_request;

static gboolean
is_overdue (GprofDebuginfod *self)
{
  return g_get_monotonic_time () - self->last_progress_time >= self->timeout;
}

/* Returns whether to give up. */
static int
on_progress (Client *client, long done, long total)
{
  static _Thread_local long previous;

  /* Until a server answers, there is no total and DONE counts these calls. A server need not give a total. */
  if (total > 0 || done > previous + 1)
    {
      current_request->n_bytes = total;
      current_request->n_bytes_done = done;
    }
  previous = done;
  return current_request->is_abandoned;
}

static void
request_clear (gpointer data)
{
  Request *request = data;

  if (request->is_abandoned)
    request->call.end (request->client);
  g_async_queue_unref (request->finished);
  g_free (request->build_id);
  g_free (request->path);
}

static gpointer
run_request (gpointer data)
{
  Request *request = current_request = data;

  request->result = request->call.find_debuginfo (request->client, (const unsigned char *) request->build_id,
                                                  0, &request->path);
  if (request->result >= 0)
    close (request->result);
  g_async_queue_push (request->finished, request);
  g_atomic_rc_box_release_full (request, request_clear);
  return NULL;
}

/* Returns a descriptor's number, which is already closed, or a negative errno. */
static int
wait_for_request (GprofDebuginfod *self, Request *request)
{
  long seen = 0;

  for (;;)
    {
      gboolean is_finished = g_async_queue_timeout_pop (request->finished, CHECK_PERIOD) != NULL;
      long done = request->n_bytes_done, total = request->n_bytes;

      if (done != seen)
        {
          self->has_data = TRUE;
          self->last_progress_time = g_get_monotonic_time ();
        }
      seen = done;
      gprof_monitor_progress (self->monitor, "download", total > 0 ? CLAMP ((double) done / total, 0, 1) : 0);
      if (is_finished)
        return request->result;
      if (is_overdue (self) || g_cancellable_is_cancelled (gprof_monitor_get_cancellable (self->monitor)))
        {
          request->is_abandoned = TRUE;
          self->client = NULL;
          return -ETIME;
        }
    }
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
  g_clear_pointer (&self->client, self->call.end);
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

  if (self->has_timed_out || self->client == NULL || g_cancellable_is_cancelled (cancellable))
    return NULL;

  Request *request = g_atomic_rc_box_new0 (Request);
  request->call = self->call;
  request->client = self->client;
  request->build_id = g_strdup (build_id);
  request->finished = g_async_queue_new ();
  self->has_data = FALSE;
  self->last_progress_time = g_get_monotonic_time ();

  g_autoptr (GThread) thread =
      g_thread_try_new ("gprof-download", run_request, g_atomic_rc_box_acquire (request), NULL);
  if (thread == NULL)
    g_atomic_rc_box_release_full (request, request_clear);

  int result = thread != NULL ? wait_for_request (self, request) : -EAGAIN;
  char *path = result >= 0 ? g_steal_pointer (&request->path) : NULL;

  if (thread != NULL &&
      (!request->is_abandoned || g_async_queue_timeout_pop (request->finished, TIME_TO_GIVE_UP) != NULL))
    g_thread_join (g_steal_pointer (&thread));
  g_atomic_rc_box_release_full (request, request_clear);
  if (result < 0 && !g_cancellable_is_cancelled (cancellable))
    report_failure (self, -result);
  return path;
}
