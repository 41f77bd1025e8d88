#pragma once

/* Sees where a thread is blocked, from outside: it is never signalled, so its wait is never cut short. */

#include "gprof-proc.h"
#include "signal/gprof-thread.h"

typedef struct
{
  uint32_t system_call; /* plus one; zero outside of one */
  uint32_t depth;       /* zero when the stack cannot be had */
  const GprofRawFrame *frames;
  int64_t time; /* when the thread was last known to be asleep */
  GprofRegisters registers;
} GprofObservation;

/* What GPROF_HOOK_INSPECT is told. */
typedef struct
{
  GprofThread *thread;
  int64_t now;
  int64_t cpu; /* negative once the thread has ended */
  bool is_first;
  bool has_own_descriptors; /* the watcher, as against sharing the host's table */
} GprofInspection;

bool gprof_observe_is_asleep (const GprofThread *thread);
/* For the watcher alone. False when the thread is running, or has run since its CPU clock read CPU. The
 * frames last until the next call. */
bool gprof_observe_wait (const GprofThread *thread, int64_t cpu, GprofObservation *observation);
/* The same for a thread that is in its loop's poll, from memory if it was seen there a moment ago. */
bool gprof_observe_poll (const GprofThread *thread, int64_t now, int64_t cpu, GprofObservation *observation);
/* False when the thread is in no system call, or that cannot be read. It may have woken since. */
bool gprof_observe_call (const GprofThread *thread, GprofBlockedCall *call);
/* Where a sleeping thread is in its main loops. False as above, and without a stack. */
bool gprof_observe_position (const GprofThread *thread, int64_t cpu, GprofLoopPosition *position);
GprofRawFrame gprof_observe_function (uintptr_t address);
