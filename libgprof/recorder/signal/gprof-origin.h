#pragma once

/* Where a source or task came from. It holds its ancestors by value, so it needs none of them to live on. */

#include "gprof-base.h"

#define GPROF_ORIGIN_DEPTH 6

/* The creation of one source or task. */
typedef struct
{
  int64_t flow; /* zero where there is none */
  int64_t time;
  uint64_t stack; /* its key in the table of stacks */
  int32_t tid;
  uint32_t n_repeats; /* how many ancestors had the same stack, and were left out */
  const char *kind;   /* static; NULL for a source that has not been looked at yet */
} GprofOriginLink;

typedef struct
{
  /* Of a task, or of the source that calls it back: when it joined the queue that it is in, or zero. */
  int64_t queued_at;
  /* The last link's cause, which is unknown or too far back; zero if that link was made in no dispatch. */
  int64_t lost_flow;
  GprofOriginLink links[GPROF_ORIGIN_DEPTH]; /* the newest first */
} GprofOrigin;
