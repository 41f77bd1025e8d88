#pragma once

/* Finds the thread on the other side of a wait on a futex. All but the set-up is for the watcher. */

#include "../recorder/gprof-observe.h"
#include "gprof-futex.h"

typedef struct
{
  GprofFutexType type;
  uintptr_t address;
  uintptr_t owner_address;
  GprofWakeWatch *watch; /* or NULL */
  int64_t deadline;      /* the earliest time at which it can time out */
  int32_t holder;        /* of a GMutex, once found and until it is unlocked */
  int32_t suspect;       /* a running thread that lists the GMutex, and its CPU clock then */
  int64_t suspect_cpu;
} GprofFutexWait;

typedef struct
{
  int32_t tid; /* zero for none */
  int64_t time;
} GprofWake;

void gprof_holders_set_up (void);

/* Returns whether CALL waits on a futex, and then sets AWAITED's kind. It began no earlier than EARLIEST. */
bool gprof_holders_begin (GprofFutexWait *self, const GprofBlockedCall *call, int64_t earliest,
                          bool is_in_turn, GprofAwaited *awaited);
void gprof_holders_forget (GprofFutexWait *self);

/* The thread that WAITER waits for now, or 0 if that is not certain. */
int32_t gprof_holders_find (GprofFutexWait *self, const GprofThread *waiter);
/* The first wake since the last call, if it was for another thread and has left WAITER asleep, with its clock
 * at CPU. */
GprofWake gprof_holders_take_missed_wake (GprofFutexWait *self, const GprofThread *waiter, int64_t cpu);
/* For a wait that has ended by NOW: the wake that ended it, if that is certain. */
GprofWake gprof_holders_find_waker (const GprofFutexWait *self, int64_t now);
