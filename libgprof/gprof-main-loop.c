/* A source of the highest priority is prepared first before each poll, and checked first after it. That
 * brackets the poll without replacing the poll function, which belongs to the application. */

#include "gprof-main-loop-private.h"

#include <unistd.h>

#include "gprof-calibration-private.h"
#include "gprof-dispatch-private.h"
#include "gprof-gtk-private.h"
#include "gprof-markers-private.h"
#include "recorder/gprof-gtk-marks.h"
#include "recorder/gprof-loop.h"

#define LOOK_PERIOD (2 * GPROF_MS)

typedef struct
{
  GSource source;
  GMainContext *context; /* only to compare: it may be in the middle of being freed */
  gboolean is_default;
  gint64 next_inspection;
  /* The thread that last ran the context. It is known while dormant too, for a recording that begins in the
   * middle of a hang. */
  _Atomic pid_t tid;
  const GprofDispatchRecord *_Atomic record;
} Watch;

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
look_around (Watch *watch, gint64 now)
{
  if (G_LIKELY (now < watch->next_inspection))
    return;
  watch->next_inspection = now + LOOK_PERIOD;
  gprof_dispatch_update ();
  if (watch->is_default)
    gprof_gtk_look ();
}

static gboolean
before_poll (GSource *source, int *timeout)
{
  *timeout = -1;
  gprof_gtk_marks_take ();
  if (gprof_markers_are_on ())
    look_around ((Watch *) source, gprof_loop_begin_poll ());
  return FALSE;
}

static gboolean
after_poll (GSource *source)
{
  Watch *watch = (Watch *) source;
  uintptr_t dispatcher_sp = (uintptr_t) __builtin_dwarf_cfa () + gprof_calibration.check_to_dispatch;

  note_thread (watch);
  if (gprof_markers_are_on ())
    look_around (watch, gprof_loop_end_poll (watch->context, this_thread.record, dispatcher_sp));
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

/* At the lowest priority, so it is prepared only when no other source is ready. */
static gboolean
before_first_wait (GSource *source, int *timeout)
{
  *timeout = -1;
  if (gprof_markers_are_on ())
    gprof_loop_note_first_wait ();
  g_source_destroy (source);
  return FALSE;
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
  static const GSourceFuncs watch_funcs = { before_poll, after_poll };
  static const GSourceFuncs first_wait_funcs = { before_first_wait };

  gprof_calibrate ();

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
  attach (&watch->source, context, G_MININT);
  if (watch->is_default)
    {
      attach (g_source_new ((GSourceFuncs *) &first_wait_funcs, sizeof (GSource)), context, G_MAXINT);
      gprof_gtk_marks_offer ();
    }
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
