#pragma once

/* Sees from outside which dispatch a loop's thread is in, whether or not that is being timed. For the watcher
 * alone. */

#include "signal/gprof-thread.h"

typedef enum
{
  GPROF_PLACE_OUTSIDE, /* of any watched loop */
  GPROF_PLACE_UNSURE,  /* in a loop, which may be an unwatched one */
  GPROF_PLACE_INSIDE,
} GprofDispatchPlace;

/* All zeros before the first inspection in a turn. */
typedef struct
{
  GprofDispatchPlace kind;
  const void *source; /* only to tell one from another; NULL if it is not known */
  GprofCulpritName name;

  /* What the last inspection went by. */
  int64_t asleep_at_cpu;
  int64_t position_time;
  const void *recorded_source;
  const void *timed_source;
} GprofCurrentDispatch;

void gprof_current_dispatch_update (GprofCurrentDispatch *self, GprofThread *thread, int64_t turn_start);
