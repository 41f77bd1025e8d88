#pragma once

#include "../recorder/gprof-proc.h"
#include "../recorder/signal/gprof-layout.h"
#include "gprof-lock-hooks.h"

typedef enum
{
  GPROF_FUTEX_OTHER,
  GPROF_FUTEX_OWNED, /* glibc keeps the holder's id in memory */
  GPROF_FUTEX_GLIB_MUTEX,
  GPROF_FUTEX_GLIB_CONDITION,
} GprofFutexType;

/* Where a process has the functions that wait. */
typedef struct
{
  GprofCode libc;
  GprofCode mutex_lock;
  GprofCode read_lock;
  GprofCode write_lock;
  const GprofGlibCode *glib;
} GprofLockCode;

typedef struct
{
  GprofAwaitedKind kind;
  GprofFutexType type;
  uintptr_t owner_address; /* of GPROF_FUTEX_OWNED */
} GprofFutex;

/* CALL is one of futex, in the process OTHER, or in this one if that is 0. */
GprofFutex gprof_futex_classify (int32_t other, const GprofLockCode *code, const GprofBlockedCall *call);
