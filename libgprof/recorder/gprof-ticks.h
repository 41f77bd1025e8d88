#pragma once

/* The two tick sources. Both count a thread's own CPU time, so neither ever interrupts its sleep. */

#include "gprof-recorder.h"
#include "signal/gprof-thread.h"

/* Chooses the source and installs the handler. *SOURCE is what SETTINGS' choice came to. */
GprofFailure gprof_ticks_set_up (const GprofSettings *settings, GprofTickSource *source);

/* Whether our handler still gets the signal. One that the host has merely reset is put back. */
bool gprof_ticks_keep_handler (void);

/* Reads how much of the limit on timers and pending signals others use. Arming does that too while they are
 * scarce, and so opens a descriptor. */
void gprof_ticks_measure_queue (void);
bool gprof_ticks_are_scarce (void);

/* The caller holds the threads' lock. Arming returns why it failed, if it did. */
GprofUnsampledReason gprof_ticks_arm (GprofThread *thread);
void gprof_ticks_disarm (GprofThread *thread);

static inline bool
gprof_ticks_is_armed (const GprofThread *thread)
{
  return gprof_load (&thread->timer) != 0 || gprof_load (&thread->perf_page) != NULL;
}

/* Sets the timer again if its one tick was ignored, or taken by sigwait. */
void gprof_ticks_reset_timer (GprofThread *thread);

/* The CPU time that may pass between two ticks of an armed thread. */
int64_t gprof_ticks_get_spacing (const GprofThread *thread);

/* While no thread on the machine has a perf event, opening one makes the kernel rewrite its scheduler's code,
 * for longer than a frame. This keeps one that never ticks on the calling thread. */
void gprof_ticks_keep_perf_ready (bool keeps);

/* A forked child inherits neither timers nor perf pages. */
void gprof_ticks_forget (void);
