#pragma once

#include "gprof-remote-stack-private.h"
#include "libgprof/probes/gprof-futex.h"

/* Where another process has the functions that wait. */
typedef struct
{
  GprofLockCode locks;
  GprofGlibCode glib;
  GprofCode poll;
  GprofCode sleep;
} GprofWaitCode;

void gprof_wait_code_find (GprofWaitCode *self, GprofAddressSpace *space);

/* Gives CALL its places, and its first number if the kernel has resumed it after a stop. */
void gprof_wait_code_complete_call (const GprofWaitCode *self, GprofBlockedCall *call,
                                    const GprofRemoteStack *stack);

/* Whether CALL is one that only waits, and does next to no work. */
gboolean gprof_call_is_wait (const GprofBlockedCall *call);
gboolean gprof_call_is_poll (const GprofBlockedCall *call);

/* A wait of another process's thread. It begins as its call and zeros. */
typedef struct
{
  GprofBlockedCall call;
  gboolean is_described;
  guint64 owner_address;
  GprofAwaited awaited; /* a holder's id is the one in its pid namespace */
} GprofRemoteWait;

/* For as long as the thread has not woken: finds what it waits for, and who has that now. */
void gprof_remote_wait_update (GprofRemoteWait *self, const GprofWaitCode *code, pid_t pid, pid_t tid,
                               gboolean is_in_turn);
