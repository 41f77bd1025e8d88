#pragma once

#include "gprof-analysis-private.h"

/* The dispatches of one source and callback, without the loops that they ran. */
typedef struct
{
  const char *source;
  const char *callback;
  gint64 time;
  gint64 count;
} GprofSourceTime;

/* Where one thread's main loop spent a span of time. */
typedef struct
{
  guint32 thread;
  gint64 busy;
  gint64 idle;
  /* The part of the busy time that no source has. */
  gint64 other;
  /* GprofSourceTime, longest first. */
  GArray *sources;
} GprofLoopTime;

/* From the first to the last sign of THREAD's loop, within the profile. Empty without any. */
GprofSpan gprof_loop_find_span (GprofAnalysis *analysis, guint32 thread);
GprofLoopTime gprof_loop_time_measure (GprofAnalysis *analysis, guint32 thread, GprofSpan span);
void gprof_loop_time_clear (GprofLoopTime *self);

/* GprofLoopTime for each loop, the busiest first. */
GArray *gprof_analysis_list_loops (GprofAnalysis *self);
/* Whether the profile is in pieces that are too small to have sums of their own. */
gboolean gprof_analysis_is_in_pieces (GprofAnalysis *self);

typedef enum
{
  GPROF_STARTUP_LOADING,
  GPROF_STARTUP_INITIALISING,
  GPROF_STARTUP_WINDOW,
  GPROF_STARTUP_FRAME,
  GPROF_N_STARTUP_PHASES,
} GprofStartupPhase;

typedef struct
{
  /* They follow one another and fill the start-up. One that was not seen is empty. */
  GprofSpan phases[GPROF_N_STARTUP_PHASES];
  gboolean ends_with_frame;
  /* When the loop first had next to nothing to do, or -1, and its stalls from the start-up's end to then. */
  gint64 first_idle;
  guint n_later_stalls;
} GprofStartupPhases;

/* FALSE where a selection has cut STARTUP. */
gboolean gprof_startup_find_phases (GprofAnalysis *analysis, const GprofEpisode *startup,
                                    GprofStartupPhases *out);
const char *gprof_startup_phase_get_id (GprofStartupPhase phase);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofLoopTime, gprof_loop_time_clear)
