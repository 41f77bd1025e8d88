/* Follows the children of an application that asks for it. */

#include "gprof-children-private.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "gprof-preloading-private.h"
#include "libgprof/gprof-profiler-private.h"
#include "libgprof/recorder/gprof-at-fork.h"
#include "libgprof/recorder/gprof-handoff.h"
#include "libgprof/recorder/gprof-recorder.h"
#include "libgprof/recorder/gprof-startup.h"

static GMutex mutex;
static GprofCollector *collector;
static GprofCollector *volatile inherited;
static GError *failure;
static char name[64];
static int listener = -1;
static int recording_flag = -1;
/* Part of the environment, through putenv. By a later start there are threads, among which setenv is not
 * safe, but changing these digits is. */
static char interval_variable[] = "GPROF_INTERVAL=00000000us";

static void
set_interval (gint64 interval)
{
  char digits[sizeof "00000000"];

  G_STATIC_ASSERT (GPROF_MAX_INTERVAL / GPROF_US < 100000000);
  g_snprintf (digits, sizeof digits, "%08d", (int) (interval / GPROF_US));
  memcpy (interval_variable + strlen ("GPROF_INTERVAL="), digits, sizeof digits - 1);
}

static void
set_variable (const char *variable, const char *value, gpointer unused)
{
  g_setenv (variable, value, TRUE);
}

static void
begin_following (gint64 interval)
{
  g_auto (GStrv) environment = g_get_environ ();
  int socket = gprof_handoff_listen (name);
  g_autoptr (GprofCollector) fresh = gprof_collector_new (socket, &failure);

  if (fresh == NULL || !gprof_collector_start (fresh, -1, &failure) ||
      !gprof_arrange_preload (environment, set_variable, NULL, &failure))
    return;

  g_setenv (GPROF_FOLLOW_VARIABLE, name, TRUE);
  set_interval (interval);
  putenv (interval_variable);
  g_setenv ("GPROF_STARTUP", GPROF_STARTUP_WITH_ANCESTOR, !gprof_startup_is_requested ());
  collector = g_steal_pointer (&fresh);
  listener = socket;
}

static void
update (GprofProfiler *profiler)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  gboolean follows, is_recording = gprof_profiler_get_state (profiler) == GPROF_STATE_RECORDING;
  guint interval;

  g_object_get (profiler, "follow-children", &follows, "interval", &interval, NULL);
  if (follows && collector == NULL && failure == NULL)
    begin_following (interval * GPROF_US);
  if (is_recording && collector != NULL)
    {
      set_interval (gprof_recorder_get_header ()->interval);
      gprof_collector_forget_before (collector, gprof_recorder_get_header ()->start_time);
    }

  if (follows && is_recording && collector != NULL && recording_flag < 0)
    recording_flag = gprof_handoff_open_recording_flag (name);
  else if (!(follows && is_recording) && recording_flag >= 0)
    close (g_steal_fd (&recording_flag));
}

/* A forked child that kept the sockets would make us seem to be there after we have stopped or died. */
static void
forget_in_child (void)
{
  if (listener >= 0)
    close (g_steal_fd (&listener));
  if (recording_flag >= 0)
    close (g_steal_fd (&recording_flag));
  /* Its thread may have been in the middle of anything, so it cannot be freed. */
  inherited = g_steal_pointer (&collector) ?: inherited;
  mutex = (GMutex){ 0 };
}

__attribute__ ((constructor)) static void
offer_following (void)
{
  gprof_at_fork (NULL, NULL, forget_in_child);
  gprof_profiler_add_listener (update);
}

static GprofCollector *
get_collector (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  return collector;
}

void
gprof_children_copy (GprofRecording *recording, gint64 since, gint64 until)
{
  if (get_collector () != NULL)
    {
      gprof_collector_forget_before (collector, since);
      gprof_collector_copy (collector, recording, since, until);
    }
  else if (failure != NULL)
    gprof_recording_add_note (
        recording, &(GprofNote){ GPROF_NOTE_WARNING, 0, "children-not-followed", failure->message });
}

gsize
gprof_children_get_size (void)
{
  return get_collector () != NULL ? gprof_collector_get_size (collector) : 0;
}
