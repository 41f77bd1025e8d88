#pragma once

/* A GMutex does not know its holder, nor a GCond who signalled it. These hooks learn both, and take no lock
 * themselves. */

#include "../recorder/signal/gprof-base.h"

#define GPROF_GCOND_SIZE (2 * sizeof (void *))

/* A range of addresses, which is empty until it has been found. */
typedef struct
{
  _Atomic uintptr_t start;
  _Atomic uintptr_t size;
} GprofCode;

bool gprof_code_find_function (GprofCode *self, void *function);
void gprof_code_find_module (GprofCode *self, void *function);

static inline bool
gprof_code_has (const GprofCode *self, uintptr_t address)
{
  uintptr_t size = gprof_acquire (&self->size);

  return address - gprof_load (&self->start) < size;
}

typedef struct
{
  GprofCode all; /* only once its wakes are seen */
  GprofCode cond_wait;
  GprofCode cond_wait_until;
} GprofGlibCode;

extern GprofGlibCode gprof_glib_code;

/* Hooks GLib, if it is loaded, and the modules that have come since the last call. Before GLib IS_RUNNING, it
 * is found only if its symbols are global: opening it would run its constructors out of turn. */
void gprof_lock_hooks_install (bool is_running);

/* The first thread to wake a futex through GLib signs here. */
typedef struct
{
  _Atomic uintptr_t address; /* zero when it is free */
  _Atomic int64_t time;      /* zero until the wake has been made */
  _Atomic int32_t waker;
  _Atomic bool has_others;
} GprofWakeWatch;

/* For the watcher. NULL when none is left; some are kept for those that are IMPORTANT. */
GprofWakeWatch *gprof_wake_watch_new (uintptr_t address, bool is_important);
void gprof_wake_watch_reset (GprofWakeWatch *self);

/* The GMutexes that a thread has asked for, from outside GLib, and not yet unlocked. */
typedef struct
{
  int32_t tid;
  uint32_t length;
  uintptr_t mutexes[6];
  uintptr_t condition; /* the last GCond that it has waited for, and that one's mutex */
  uintptr_t waited_with;
} GprofLockList;

bool gprof_lock_list_read (int32_t tid, GprofLockList *list);
