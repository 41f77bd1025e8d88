#pragma once

#include "gather/profile/gprof-monitor-private.h"

/* Downloads debug files from the servers in DEBUGINFOD_URLS. What goes wrong is a warning to MONITOR. */
typedef struct _GprofDebuginfod GprofDebuginfod;

/* Returns NULL if there is no server to ask, or no client library to ask with. */
GprofDebuginfod *gprof_debuginfod_new (const GprofMonitor *monitor, gboolean owns_environment);
void gprof_debuginfod_free (GprofDebuginfod *self);

/* Returns the path of the file in the user's cache, or NULL. */
char *gprof_debuginfod_fetch (GprofDebuginfod *self, const char *build_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofDebuginfod, gprof_debuginfod_free)
