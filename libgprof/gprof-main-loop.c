/* A source of the highest priority is prepared first before each poll, and checked first after it. That
 * brackets the poll without replacing the poll function, which belongs to the application. */

#include "gprof-main-loop-private.h"

#include "gprof-dispatch-private.h"
#include "gprof-gtk-private.h"
#include "gprof-markers-private.h"
#include "recorder/gprof-gtk-marks.h"
#include "recorder/gprof-loop.h"

#define SCAN_PERIOD (2 * GPROF_MS)

typedef struct
{
  GSource source;
  GprofSourceScan scan;
  gint64 next_scan;
  gboolean is_default;
} Watch;

static GMutex mutex;
static GSList *watches;

static void
look_around (Watch *watch, gint64 now)
{
  if (G_LIKELY (now < watch->next_scan))
    return;
  watch->next_scan = now + SCAN_PERIOD;
  gprof_dispatch_scan (&watch->scan);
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
  if (gprof_markers_are_on ())
    {
      gprof_dispatch_set_current (source->context);
      look_around ((Watch *) source, gprof_loop_end_poll ());
      gprof_dispatch_scan_newest (&((Watch *) source)->scan);
    }
  return FALSE;
}

static void
forget (GSource *source)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  watches = g_slist_remove (watches, source);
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

void
gprof_main_loop_watch (GMainContext *context)
{
  static const GSourceFuncs watch_funcs = { before_poll, after_poll, NULL, forget };
  static const GSourceFuncs first_wait_funcs = { before_first_wait };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  for (GSList *link = watches; link != NULL; link = link->next)
    if (((Watch *) link->data)->scan.context == context)
      return;

  Watch *watch = (Watch *) g_source_new ((GSourceFuncs *) &watch_funcs, sizeof (Watch));
  watch->scan.context = context;
  watch->is_default = context == g_main_context_default ();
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
    g_main_context_wakeup (((Watch *) link->data)->scan.context);
}
