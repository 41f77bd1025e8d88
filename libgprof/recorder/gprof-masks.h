#pragma once

/* Disarms a thread that blocks our signal, before it can take ticks for signals of its own, and arms it again
 * when it stops. Reading a mask is slow, so that is done only when ticks seem to be missing. For the watcher
 * alone. */

#include "signal/gprof-thread.h"

typedef struct
{
  int64_t cpu_at_tick;  /* the thread's clock when it last had a tick, or was checked for the lack of one */
  int64_t cpu_at_check; /* and when its mask was last read */
  int64_t least_lag;    /* the least that its samples have been behind since then */
  bool was_blocked;
} GprofMaskWatch;

typedef struct
{
  int64_t cpu;
  bool has_ticked;
  bool is_quiet;
  bool has_handler;
} GprofMaskInspection;

void gprof_masks_inspect (GprofMaskWatch *self, GprofThread *thread, const GprofMaskInspection *inspection);
