#pragma once

#include "gprof-remote-loop-private.h"

/* What a thread was seen doing, with its clocks. */
typedef struct
{
  gint64 time;
  gint64 cpu;
  gint64 run_delay;
  gboolean has_slept; /* since the last observation */
  gboolean is_running;
  gboolean is_stopped;
  guint32 stack;
  const char *system_call; /* or NULL */
  GprofLoopSpot loop;
} GprofRemoteObservation;

/* What the time lines of one recording share. Times here are on the monotonic clock. */
typedef struct
{
  GprofBuilder *builder;
  gint64 origin;
  gint64 interval;
  gint64 stall_threshold;

  gint64 n_flows;
  guint n_unproven_stalls;  /* which may each have been many turns with one source */
  gint64 first_stall_start; /* as GLib noted it, of a stall from before the recording; or 0 */
} GprofTimelineContext;

/* Turns one thread's observations into samples and markers. */
typedef struct _GprofTimeline GprofTimeline;

/* Its clocks are taken to have read CPU and RUN_DELAY at START. */
GprofTimeline *gprof_timeline_new (GprofTimelineContext *context, gint64 start, gint64 cpu, gint64 run_delay);
void gprof_timeline_free (GprofTimeline *self);

/* AWAITED may be NULL. The first call is for a thread that has run since the last, and the second for one
 * that has not. */
void gprof_timeline_observe (GprofTimeline *self, const GprofRemoteObservation *seen,
                             const GprofAwaited *awaited);
void gprof_timeline_extend (GprofTimeline *self, gint64 time, const GprofAwaited *awaited);

/* Adds CPU time that ended at TIME, of threads that were never seen. */
void gprof_timeline_add_unsampled (GprofTimeline *self, gint64 time, gint64 cpu);
/* Adds what no observation has seen, of a thread that has ended and whose clock last read CPU. */
void gprof_timeline_settle_cpu (GprofTimeline *self, gint64 time, gint64 cpu);

/* For how long the present turn of its loop has lasted, or 0. */
gint64 gprof_timeline_measure_turn (const GprofTimeline *self);

/* What is still open is over if the thread HAS_ENDED, and else unfinished. */
void gprof_timeline_end (GprofTimeline *self, gint64 time, gboolean has_ended);

/* Adds its samples and markers to the row THREAD, once all rows are there. */
void gprof_timeline_write (GprofTimeline *self, guint32 thread);
