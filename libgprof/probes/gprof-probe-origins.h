#pragma once

/* What the two halves of the probe “origins” share: that for sources, and that for tasks. */

#include "../recorder/gprof-events.h"
#include "../recorder/gprof-origins.h"

/* The origin of the task that this thread is the worker of, or NULL. */
extern GPROF_THREAD_LOCAL const GprofOrigin *gprof_running_task;

/* OBJECT has just been created. */
void gprof_probe_origins_note (const void *object, const char *kind, const GprofRegisters *caller);
/* Returns the source that this thread is dispatching, or NULL. */
const void *gprof_probe_origins_find_dispatched (GprofOrigin *origin);

/* Each does nothing if it is too early, or has been done. */
void gprof_tasks_install (void);
void gprof_tasks_update (void);
