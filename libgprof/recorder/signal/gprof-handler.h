#pragma once

/* Turns a tick into a sample. */

#include <signal.h>

#include "gprof-thread.h"

/* Ignored by default, so a tick that outlives our handler, as across exec, does no harm. */
#define GPROF_SIGNAL SIGURG
#define GPROF_TIMER_COOKIE 0x67707266

typedef struct
{
  _Atomic bool enabled;
  _Atomic int n_holds;
  _Atomic int64_t interval;
  _Atomic int64_t perf_period;
  _Atomic int64_t kernel_tick;
  /* A futex: the watcher sets it before a long sleep, and whoever sees the application move clears it. */
  _Atomic uint32_t watcher_is_asleep;
  struct sigaction earlier_action;
} GprofSampling;

extern GprofSampling gprof_sampling;

void gprof_handle_signal (int number, siginfo_t *info, void *context);

/* A timer fires once and is set again by the handler, so a thread that takes our signal for itself gets one.
 */
void gprof_set_timer (GprofThread *thread, uint64_t random);

void gprof_wake_watcher_now (void);

static inline void
gprof_wake_watcher (void)
{
  if (GPROF_UNLIKELY (atomic_load (&gprof_sampling.watcher_is_asleep)))
    gprof_wake_watcher_now ();
}
