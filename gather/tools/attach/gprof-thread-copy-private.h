#pragma once

#include "gprof-remote-loop-private.h"
#include "gprof-remote-python-private.h"
#include "gprof-tracer-private.h"

/* What the scheduler has counted for a thread. */
typedef struct
{
  gint64 cpu; /* while it runs, as of the kernel's last tick */
  gint64 run_delay;
  gint64 n_runs;
} GprofThreadClocks;

/* Returns FALSE if the thread has ended. */
gboolean gprof_thread_clocks_read (pid_t pid, pid_t tid, GprofThreadClocks *clocks);
/* Whether it is on a CPU, or waits for one. */
gboolean gprof_thread_is_runnable (pid_t pid, pid_t tid);

typedef enum
{
  GPROF_COPY_MISSED, /* it woke each time that it was read */
  GPROF_COPY_ENDED,
  GPROF_COPY_REFUSED, /* it runs, and could not be stopped */
  GPROF_COPY_RUNNING,
  GPROF_COPY_BLOCKED,
  GPROF_COPY_STOPPED, /* by somebody else */
} GprofCopyResult;

/* One thread at one moment. It refers to nothing of the sampler's, so any thread can take it, however late.
 */
typedef struct
{
  pid_t pid;
  pid_t tid;
  gboolean reads_loop;
  gboolean reads_python;
  GprofLoopCopy loop; /* with the addresses that are known */

  GprofCopyResult result;
  gint64 time;
  GprofThreadClocks clocks;
  guint64 n_sleeps; /* before this copy, whose stop counts as another */
  pid_t inner_tid;
  char name[64];
  gint64 stop_time;

  guint64 registers[GPROF_N_REGISTERS]; /* unless it was running, only the sp and the pc */
  GprofBlockedCall call;
  guint64 stack_start;
  gsize stack_size;
  guint8 *stack;
  gboolean is_stack_cut;
  GprofPythonCopy *python; /* or NULL */
} GprofThreadCopy;

/* Fills in SELF from its first members. It may wait for long, as gprof_trace_thread() does. */
void gprof_thread_copy_take (GprofThreadCopy *self);
void gprof_thread_copy_free (GprofThreadCopy *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofThreadCopy, gprof_thread_copy_free)
