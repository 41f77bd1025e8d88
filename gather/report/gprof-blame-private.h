#pragma once

#include "gprof-frame-classes-private.h"
#include "gprof-sample-index-private.h"

/* A stretch of one thread's time. */
typedef struct
{
  guint32 thread;
  GprofSpan span;
  /* What marks it, or NULL. */
  const GprofMarker *marker;
} GprofEpisode;

/* GprofEpisode by thread and start, with those that touch joined. */
GArray *gprof_merge_episodes (const GprofEpisode *episodes, guint n_episodes);

/* The time of one stack in one state. */
typedef struct
{
  gint64 time;
  guint32 stack;
  GprofSampleState state;
  GprofCause cause;
  guint32 n_samples;
  /* Whether the stack is more than the leaf of a wait. */
  gboolean has_code;
} GprofWeight;

/* A stack that holds a notable share of some time, which no other culprit has. */
typedef struct
{
  GprofCause cause;
  gint64 time;
  /* GPROF_NONE when the time has no stack, or is spread over many. */
  guint32 stack;
  /* The part of the time, over half, that is in that very stack; the rest is near it. */
  gint64 stack_time;
} GprofCulprit;

/* Where the time of some episodes went. */
typedef struct
{
  gint64 time;
  gint64 by_cause[GPROF_N_CAUSES];
  /* What took the most time. */
  GprofCause cause;
  /* The application's function that the main loop spent most time under, or GPROF_NONE. */
  guint32 callback;
  /* GprofCulprit, longest first. */
  GArray *culprits;
  /* GprofWeight, which add up to the time. Of those with a stack, the longest comes first. */
  GArray *weights;
} GprofBlame;

/* Time in which episodes overlap counts once. With ONLY_STACKS, which has a flag for each stack, only CPU
 * time in the flagged stacks counts. */
GprofBlame *gprof_blame_new (const GprofFrameClasses *classes, const GprofSampleIndex *sample_index,
                             const GprofEpisode *episodes, guint n_episodes, const guint8 *only_stacks);
void gprof_blame_free (GprofBlame *self);

/* What the application spent most time on. How long it waits for a CPU is up to the machine, so that is the
 * cause only where there is little else. */
GprofCause gprof_blame_find_own_cause (const GprofBlame *blame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofBlame, gprof_blame_free)
