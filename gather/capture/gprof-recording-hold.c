/* Keeps the profiler recording, and sampling every thread, for callers who want a stretch of time. */

#include "gprof-recording-hold-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "libgprof/gprof-profiler-private.h"
#include "libgprof/recorder/gprof-recorder.h"

static GMutex lock;
static guint n_holds;
/* The count of starts that includes a hold's own, or 0. */
static guint own_start;

gboolean
gprof_recording_hold_begin (gint64 *since, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GprofProfiler *profiler = gprof_profiler_get_default ();
  GprofState state = gprof_profiler_get_state (profiler);

  if (state == GPROF_STATE_PAUSED)
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED,
                           _ ("The profiler is paused, so it would record nothing; resume it first"));
      return FALSE;
    }
  *since = gprof_now ();
  if (state != GPROF_STATE_RECORDING)
    {
      g_autoptr (GVariant) options = g_variant_ref_sink (g_variant_new_parsed ("{'mode': <'full'>}"));

      if (!gprof_profiler_start_with_options (profiler, options, error))
        return FALSE;
      own_start = gprof_profiler_count_starts ();
    }
  gprof_recorder_begin_full ();
  if (state == GPROF_STATE_RECORDING)
    *since = gprof_now ();
  n_holds++;
  return TRUE;
}

void
gprof_recording_hold_end (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  gprof_recorder_end_full ();
  if (--n_holds == 0 && own_start != 0 && own_start == gprof_profiler_count_starts ())
    gprof_profiler_stop (gprof_profiler_get_default (), NULL);
}
