#pragma once

/* Turns the time that a thread spends off the CPU into samples. The clocks say exactly how much there was; an
 * inspection now and then says what it was. For the watcher alone. */

#include "signal/gprof-thread.h"

/* The time between two inspections at a thread that is doing something, on average. */
#define GPROF_INSPECTION_PERIOD (6 * GPROF_MS)

typedef struct
{
  int64_t time; /* the readings at the last inspection */
  int64_t cpu;
  int64_t idle;
  int64_t run_delay;
  uint64_t n_sleeps;
  int64_t off_cpu; /* not yet written, */
  int64_t polling; /* and how much of that the main loop has spent in its poll */
  int64_t last_seen_asleep;
  int64_t inherited; /* how much of the open wait's time is from before the thread's last tick */
} GprofWaits;

void gprof_waits_begin (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu);

/* JUST_WOKE says that we inspect it because the thread, or the application, has just woken. */
void gprof_waits_inspect (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu, bool just_woke);

/* The last inspection, at a thread that is not to be asked where it is. */
void gprof_waits_finish (GprofWaits *self, GprofThread *thread, int64_t now);

/* The wait that is going on, or NULL. */
const GprofOpenWait *gprof_waits_get_open (const GprofThread *thread);

/* Whether the last inspection left a long wait open, or much time off the CPU unexplained. */
bool gprof_waits_are_pending (const GprofWaits *self, const GprofThread *thread);

/* Leaves out time in which the whole process stood still. */
void gprof_waits_skip (GprofWaits *self, const GprofThread *thread, int64_t duration);

/* Writes the wait that is going on, if any, with EXTRA more time. */
void gprof_waits_close (GprofThread *thread, int64_t extra);

/* For a thread on standby, these take the place of the beginning and the inspections. They ask the kernel
 * nothing, and write the time off the CPU, other than a loop's polls, as not sampled. */
void gprof_waits_begin_standby (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu);
void gprof_waits_write_unsampled (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu);
