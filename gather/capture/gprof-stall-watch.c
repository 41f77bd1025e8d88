/* Captures this process's own stalls. */

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gprof-announce-private.h"
#include "gprof-stall-saver-private.h"
#include "gprof-thread-private.h"
#include "libgprof/gprof-profiler-private.h"
#include "libgprof/recorder/gprof-handoff.h"
#include "libgprof/recorder/gprof-recorder.h"
#include "libgprof/recorder/gprof-stall-news.h"

#define BUSY_POLL (50 * GPROF_MS)

/* The watch has a thread, since it must work while the main loop hangs and the worker is busy. */

static GMutex lock;
static gboolean is_running;
static _Atomic gboolean is_capturing;
static gboolean has_main_thread_exited;
static GprofStallTrigger trigger;
/* The time that the watch has run since the last file. It does not run during a pause. */
static _Atomic gint64 recorded;

static char *
dup_folder (void)
{
  char *folder;

  g_object_get (gprof_profiler_get_default (), "stall-dir", &folder, NULL);
  return folder;
}

static gboolean
is_wanted (void)
{
  g_autofree char *folder = dup_folder ();

  return folder != NULL && !has_main_thread_exited &&
         gprof_profiler_get_state (gprof_profiler_get_default ()) == GPROF_STATE_RECORDING;
}

static void
finish_capture (const GprofCaptureResult *result, gpointer reason)
{
  is_capturing = FALSE;
  gprof_announce_capture (result, reason);
}

static void
capture_stall (gint64 since)
{
  g_autofree char *folder = dup_folder ();
  gboolean redact;

  g_object_get (gprof_profiler_get_default (), "stall-redact", &redact, NULL);
  g_autoptr (GVariant) options =
      g_variant_ref_sink (g_variant_new_parsed ("{'compress': <true>, 'redact': <%b>}", redact));
  is_capturing = folder != NULL;
  if (folder != NULL)
    gprof_capture_start (&(GprofCaptureRequest){
        .target = GPROF_CAPTURE_TO_FOLDER,
        .folder = folder,
        .reason = GPROF_STALL_REASON,
        .exporter = GPROF_DEFAULT_EXPORTER,
        .options = options,
        .since = since,
        .is_unasked = TRUE,
        .recorded = atomic_exchange (&recorded, 0),
        .done = finish_capture,
        .data = GPROF_STALL_REASON,
    });
}

/* A stall that lasts is looked at again just when it becomes a hang. With none to save, news wakes us. */
static gint64
choose_delay (GprofProfiler *profiler)
{
  gint64 start, end;

  if (is_capturing)
    return BUSY_POLL;

  guint32 serial = gprof_profiler_get_latest_stall (profiler, &start, &end);
  if (serial != 0 && (serial != trigger.seen.serial || start != trigger.seen.start))
    return 0;
  if (serial == 0 || end != 0)
    return trigger.noticed != 0 || trigger.partly_saved != 0 ? GPROF_HANG : G_MAXINT64;
  if (start == trigger.saved_hang)
    return GPROF_HANG;
  return CLAMP (start + GPROF_HANG - gprof_now (), 0, GPROF_HANG);
}

/* Returns whether to go on. */
static gboolean
wait_and_poll (gboolean *is_due, gint64 *since)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GprofProfiler *profiler = gprof_profiler_get_default ();
  GprofLatestStall latest = { 0 };
  guint32 n_news = gprof_stalls_count_news ();

  if (is_wanted ())
    {
      gint64 delay = choose_delay (profiler);

      g_mutex_unlock (&lock);
      gprof_stalls_wait_for_news (n_news, delay);
      g_mutex_lock (&lock);
    }
  is_running = is_wanted ();

  latest.serial = gprof_profiler_get_latest_stall (profiler, &latest.start, &latest.end);
  /* Hangs may come faster than their files are written, and one file can hold several. */
  *is_due = !(is_capturing && is_running) &&
            gprof_stall_is_due (&trigger, &latest, gprof_now (),
                                gprof_profiler_get_state (profiler) == GPROF_STATE_STOPPED, since);
  return is_running;
}

static gpointer
watch (gpointer unused)
{
  gint64 counted_until = gprof_now ();

  for (gboolean goes_on = TRUE; goes_on;)
    {
      gboolean is_due;
      gint64 since;

      goes_on = wait_and_poll (&is_due, &since);

      gint64 now = gprof_now ();
      recorded += now - counted_until;
      counted_until = now;
      if (is_due)
        capture_stall (since);
    }
  return NULL;
}

static void
update (GprofProfiler *profiler)
{
  g_autoptr (GError) error = NULL;

  if (!gprof_thread_check_not_forked (NULL))
    return;

  g_mutex_lock (&lock);
  if (!is_wanted ())
    gprof_stalls_make_news ();
  else if (!is_running)
    is_running = gprof_thread_spawn ("gprof-stalls", watch, NULL, &error);
  g_mutex_unlock (&lock);

  if (error != NULL)
    gprof_announce_capture (&(GprofCaptureResult){ .error = error }, GPROF_STALL_REASON);
}

/* After pthread_exit in main, the process lives for as long as any thread does. */
static void
end_with_main_thread (gpointer unused)
{
  if (!gprof_thread_check_not_forked (NULL))
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  has_main_thread_exited = TRUE;
  gprof_stalls_make_news ();
}

/* At load, because stalls are also saved in a program that never calls gprof_attach(). */
__attribute__ ((constructor)) static void
listen_to_profiler (void)
{
  static GPrivate main_thread_key = G_PRIVATE_INIT (end_with_main_thread);

  /* Then gprofctl saves the stalls. */
  if (secure_getenv (GPROF_RECORD_VARIABLE) != NULL)
    return;

  gprof_profiler_add_listener (update);
  if (gettid () == getpid ())
    g_private_set (&main_thread_key, &main_thread_key);

  /* The profiler reads the environment when it is made, so it is not made this early without need. */
  if (secure_getenv ("GPROF_STALL_DIR") != NULL && gprof_recorder_get_state () == GPROF_RECORDER_RECORDING)
    {
      gprof_profiler_watch_context (gprof_profiler_get_default (), NULL);
      update (gprof_profiler_get_default ());
    }
}
