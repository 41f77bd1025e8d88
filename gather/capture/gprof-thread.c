/* Starts our own threads, and refuses to in a child that only forked. */

#include "gprof-thread-private.h"

#include <glib/gi18n-lib.h>
#include <pthread.h>
#include <signal.h>

#include "gprof-error.h"
#include "libgprof/recorder/gprof-at-fork.h"
#include "libgprof/recorder/gprof-own-threads.h"

typedef struct
{
  GThreadFunc func;
  gpointer data;
} Start;

static gboolean is_forked;

static void
note_fork (void)
{
  is_forked = TRUE;
}

static void
watch_for_forks (void)
{
  gprof_at_fork (NULL, NULL, note_fork);
}

gboolean
gprof_thread_check_not_forked (GError **error)
{
  if (is_forked)
    g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE,
                         _ ("Cannot capture in a process that forked without exec after libgprof had started "
                            "its threads; use GPROF_SHUTDOWN or “gprofctl record” for it"));
  return !is_forked;
}

static gpointer
run (gpointer data)
{
  Start start = *(Start *) data;

  gprof_own_threads_enter ();
  g_free (data);
  start.func (start.data);
  gprof_own_threads_leave ();
  return NULL;
}

gboolean
gprof_thread_spawn (const char *name, GThreadFunc func, gpointer data, GError **error)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  Start *start = g_memdup2 (&(Start){ func, data }, sizeof *start);
  sigset_t all, previous;

  pthread_once (&once, watch_for_forks);
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &previous);
  g_autoptr (GThread) thread = g_thread_try_new (name, run, start, error);
  pthread_sigmask (SIG_SETMASK, &previous, NULL);
  if (thread == NULL)
    g_free (start);
  return thread != NULL;
}
