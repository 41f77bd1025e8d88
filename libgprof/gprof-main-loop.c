/* Watches a main context with two sources that are never ready. The one of the lowest priority is prepared
 * last before a poll that may wait, and the one of the highest is checked first after any poll. That brackets
 * the poll without replacing the poll function, which belongs to the application. */

#include "gprof-main-loop-private.h"

#include <unistd.h>

#include "gprof-calibration-private.h"
#include "gprof-markers-private.h"
#include "recorder/gprof-loop.h"
#include "recorder/gprof-probes.h"

#define UPDATE_PERIOD (2 * GPROF_MS)

#define ADD_PROBE(id, probe, name, is_on, place) ADD_TO_##place (id, probe)
#define ADD_TO_LIBRARY(id, probe) gprof_probes_add (id, &(probe));
#define ADD_TO_RECORDER(id, probe)

typedef struct
{
  GSource source;
  /* Only to compare: it may be in the middle of being freed. Reading it orders a thread after the
   * calibration. */
  GMainContext *_Atomic context;
  _Atomic gboolean is_default;
  gint64 next_update;
  /* The thread that last ran the context. It is known while dormant too, for a recording that begins in the
   * middle of a hang. */
  _Atomic pid_t tid;
  const GprofDispatchRecord *_Atomic record;
} Watch;

typedef struct
{
  GSource source;
  _Atomic gboolean is_default;
} LastSource;

static GMutex mutex;
static GSList *watches;

static GPROF_THREAD_LOCAL struct
{
  pid_t tid;
  const GprofDispatchRecord *record;
} this_thread;

static void
note_thread (Watch *watch)
{
  if (G_UNLIKELY (this_thread.tid == 0))
    {
      this_thread.tid = gettid ();
      this_thread.record = gprof_calibration_get_record ();
    }
  gprof_store (&watch->record, this_thread.record);
  gprof_store (&watch->tid, this_thread.tid);
}

static void
update_probes (Watch *watch, gint64 now)
{
  if (G_LIKELY (now < watch->next_update) || !watch->is_default)
    return;
  watch->next_update = now + UPDATE_PERIOD;
  gprof_probes_call (GPROF_HOOK_UPDATE, watch->context);
}

static gboolean
prepare_first (GSource *source, int *timeout)
{
  Watch *watch = (Watch *) source;
  GMainContext *context = watch->context;

  *timeout = -1;
  note_thread (watch);
  gprof_probes_call (GPROF_HOOK_BEFORE_POLL, context);
  if (gprof_markers_are_on () && !gprof_loop_is_in_turn ())
    update_probes (watch, gprof_loop_end_poll (context, this_thread.record, 0));
  return FALSE;
}

/* GLib leaves this out when another source is ready, and then its poll does not wait. */
static gboolean
prepare_last (GSource *source, int *timeout)
{
  static gboolean has_waited;

  *timeout = -1;
  if (G_UNLIKELY (((LastSource *) source)->is_default && !has_waited))
    {
      has_waited = TRUE;
      if (gprof_markers_are_on ())
        gprof_loop_note_first_wait ();
    }
  if (gprof_markers_are_on ())
    gprof_loop_begin_poll ();
  return FALSE;
}

static gboolean
check_first (GSource *source)
{
  Watch *watch = (Watch *) source;
  GMainContext *context = watch->context;
  uintptr_t dispatcher_sp = (uintptr_t) __builtin_dwarf_cfa () + gprof_calibration.check_to_dispatch;

  note_thread (watch);
  if (gprof_markers_are_on ())
    {
      update_probes (watch, gprof_loop_end_poll (context, this_thread.record, dispatcher_sp));
      gprof_probes_call (GPROF_HOOK_AFTER_POLL, context);
    }
  return FALSE;
}

/* The destroy function of the watch's callback. Unlike a finalize function, it runs before GLib frees the
 * context, which therefore lasts for as long as the mutex is held and the watch is listed. */
static void
forget (gpointer watch)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  watches = g_slist_remove (watches, watch);
}

static void
attach (GSource *source, GMainContext *context, int priority)
{
  g_source_set_static_name (source, "[libgprof] watch");
  g_source_set_priority (source, priority);
  g_source_attach (source, context);
  g_source_unref (source);
}

static void
expect_turn (const Watch *watch)
{
  pid_t tid = gprof_load (&watch->tid);

  if (tid != 0 && gprof_markers_are_on ())
    gprof_loop_expect (tid, watch->context, gprof_load (&watch->record));
}

void
gprof_main_loop_watch (GMainContext *context)
{
  static const GSourceFuncs watch_funcs = { prepare_first, check_first };
  static const GSourceFuncs last_funcs = { prepare_last };

  gprof_calibrate ();
  GPROF_FOR_EACH_PROBE (ADD_PROBE)

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  for (GSList *link = watches; link != NULL; link = link->next)
    if (((Watch *) link->data)->context == context)
      return;

  Watch *watch = (Watch *) g_source_new ((GSourceFuncs *) &watch_funcs, sizeof (Watch));
  watch->context = context;
  watch->is_default = context == g_main_context_default ();
  /* Until it turns, the best guess. The watcher believes it only if it finds that thread in a dispatch. */
  if (g_main_context_is_owner (context))
    note_thread (watch);
  else if (watch->is_default && gettid () != getpid ())
    watch->tid = getpid ();
  expect_turn (watch);
  g_source_set_callback (&watch->source, NULL, watch, forget);
  watches = g_slist_prepend (watches, watch);

  /* This one first, or a wait in the poll could pass for a turn. */
  LastSource *last = (LastSource *) g_source_new ((GSourceFuncs *) &last_funcs, sizeof (LastSource));
  last->is_default = watch->is_default;
  attach (&last->source, context, G_MAXINT);
  attach (&watch->source, context, G_MININT);
  if (watch->is_default)
    gprof_probes_call (GPROF_HOOK_ATTACH, NULL);
}

void
gprof_main_loop_wake_all (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  for (GSList *link = watches; link != NULL; link = link->next)
    {
      expect_turn (link->data);
      /* Any change of this wakes the context, and unlike g_main_context_wakeup() needs no reference to it. */
      g_source_set_ready_time (link->data, g_get_monotonic_time () + G_TIME_SPAN_DAY);
      g_source_set_ready_time (link->data, -1);
    }
}
