#pragma once

#include <gio/gio.h>

/* One thread that runs jobs in turn, with a GMainContext of its own as the thread's default. It ends whenever
 * it has nothing to do, so it never keeps a process alive. */

typedef struct _GprofJob GprofJob;
struct _GprofJob
{
  /* Exactly one of these is called for each push: RUN on the worker, or ABANDON on any thread, when the job
   * is cancelled before its turn or the worker cannot start. */
  void (*run) (GprofJob *job);
  void (*abandon) (GprofJob *job, const GError *reason);
  GCancellable *cancellable;

  /* The worker's own. */
  gulong cancelled_handler;
};

void gprof_worker_push (GprofJob *job);

/* Fails when one more thread would leave the host too little memory. */
gboolean gprof_worker_check_memory (GError **error);
