#pragma once

#include <glib-object.h>

#include "gprof-version.h"

G_BEGIN_DECLS

/**
 * GprofState:
 * @GPROF_STATE_DORMANT: never started, so there is nothing to capture
 * @GPROF_STATE_RECORDING: taking samples and markers
 * @GPROF_STATE_PAUSED: taking nothing until it is resumed
 * @GPROF_STATE_STOPPED: stopped; what was recorded can still be captured
 *
 * What the profiler is doing.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_STATE_DORMANT,
  GPROF_STATE_RECORDING,
  GPROF_STATE_PAUSED,
  GPROF_STATE_STOPPED,
} GprofState;

#define GPROF_TYPE_STATE (gprof_state_get_type ())
#define GPROF_TYPE_PROFILER (gprof_profiler_get_type ())

GPROF_AVAILABLE_IN_1_0 GType gprof_state_get_type (void);

GPROF_AVAILABLE_IN_1_0
G_DECLARE_FINAL_TYPE (GprofProfiler, gprof_profiler, GPROF, PROFILER, GObject)

GPROF_AVAILABLE_IN_1_0 GprofProfiler *gprof_profiler_get_default (void);
GPROF_AVAILABLE_IN_1_0 GprofState gprof_profiler_get_state (GprofProfiler *self);

GPROF_AVAILABLE_IN_1_0 gboolean gprof_profiler_start (GprofProfiler *self, GError **error);
GPROF_AVAILABLE_IN_1_0 gboolean gprof_profiler_stop (GprofProfiler *self, GError **error);
GPROF_AVAILABLE_IN_1_0 gboolean gprof_profiler_pause (GprofProfiler *self, GError **error);
GPROF_AVAILABLE_IN_1_0 gboolean gprof_profiler_resume (GprofProfiler *self, GError **error);
GPROF_AVAILABLE_IN_1_0 void gprof_profiler_clear (GprofProfiler *self);

GPROF_AVAILABLE_IN_1_0 void gprof_profiler_set_metadata (GprofProfiler *self, const char *key,
                                                         const char *value);

GPROF_AVAILABLE_IN_1_0 void gprof_profiler_watch_context (GprofProfiler *self, GMainContext *context);

G_END_DECLS
