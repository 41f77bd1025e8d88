#pragma once

/* Decides how much CPU time a tick stands for. */

#include "gprof-thread.h"

typedef struct
{
  int64_t here;   /* at the place that it interrupted */
  int64_t unseen; /* at no known place */
} GprofTickWeight;

/* For the calling thread. The caller adds the result to what is accounted. */
GprofTickWeight gprof_weigh_tick (GprofThread *thread, bool from_timer, int64_t now);
