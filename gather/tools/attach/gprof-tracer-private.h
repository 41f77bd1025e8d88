#pragma once

#include <glib.h>
#include <sys/uio.h>

#include "libgprof/recorder/gprof-proc.h"
#include "libgprof/recorder/signal/gprof-arch.h"

/* By DWARF number, which ends with the pc. */
#define GPROF_N_REGISTERS (GPROF_ARCH_PC + 1)

/* CALL's number is negative unless the thread was in a system call. */
typedef void (*GprofStoppedFunc) (const guint64 registers[GPROF_N_REGISTERS], const GprofBlockedCall *call,
                                  gpointer data);

/* Stops the thread TID, calls FUNC, and lets it go on. Returns for how long it may have stood, or -1 if it
 * has ended or cannot be traced. It waits for as long as the thread takes to reach the stop, and the calling
 * thread must have no children. */
gint64 gprof_trace_thread (pid_t tid, GprofStoppedFunc func, gpointer data);

/* Copies from the process of the thread TID, up to where its memory ends. Returns how much that was. */
static inline gsize
gprof_remote_read_some (pid_t tid, gpointer out, guint64 address, gsize size)
{
  gssize length = process_vm_readv (tid, &(struct iovec){ out, size }, 1,
                                    &(struct iovec){ GSIZE_TO_POINTER (address), size }, 1, 0);

  return MAX (length, 0);
}

static inline gboolean
gprof_remote_read (pid_t tid, gpointer out, guint64 address, gsize size)
{
  return address != 0 && gprof_remote_read_some (tid, out, address, size) == size;
}
