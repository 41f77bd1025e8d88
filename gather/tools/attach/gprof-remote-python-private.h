#pragma once

#include "gprof-address-space-private.h"
#include "libgprof/recorder/gprof-proc.h"

typedef enum
{
  GPROF_PYTHON_ABSENT,
  GPROF_PYTHON_UNKNOWN,
  GPROF_PYTHON_READABLE,
} GprofPythonPresence;

/* Looks for CPython in SPACE, and makes it the one whose frames are read. */
GprofPythonPresence gprof_remote_python_find (GprofAddressSpace *space);

/* One thread's script frames, with their names. */
typedef struct _GprofPythonCopy GprofPythonCopy;

GprofPythonCopy *gprof_python_copy_new (void);
void gprof_python_copy_free (GprofPythonCopy *self);

/* For a thread that stands still. Any of our threads may call it. */
void gprof_python_copy_take (GprofPythonCopy *self, pid_t tid, pid_t inner_tid, guint64 sp,
                             const GprofBlockedCall *call);

/* Moves the frames that belong inside the native frame at SP, or further out, onto STACK. SELF may be NULL.
 */
guint32 gprof_python_copy_push_frames (GprofPythonCopy *self, GprofBuilder *builder, guint32 stack,
                                       guint64 sp);

/* The inner id of the thread that had the GIL, if this one was waiting for it, and else 0. SELF may be NULL.
 */
pid_t gprof_python_copy_get_gil_holder (const GprofPythonCopy *self);
