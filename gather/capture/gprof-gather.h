#pragma once

#include <gio/gio.h>

#include "gprof-profiler.h"

G_BEGIN_DECLS

/**
 * GprofProgressFunc:
 * @stage: `record`, `decode`, `symbolicate`, `download` or `export`; later releases may add more
 * @fraction: how much of that stage is done, from 0 to 1
 * @user_data: (closure): the data that was given with the function
 *
 * Follows a capture.
 *
 * Since: 1.0
 */
typedef void (*GprofProgressFunc) (const char *stage, double fraction, gpointer user_data);

GPROF_AVAILABLE_IN_1_0 void gprof_gather_async (GprofProfiler *profiler, const char *exporter, GFile *file,
                                                GVariant *options, GCancellable *cancellable,
                                                GAsyncReadyCallback callback, gpointer user_data);
GPROF_AVAILABLE_IN_1_0 void
gprof_gather_with_progress_async (GprofProfiler *profiler, const char *exporter, GFile *file,
                                  GVariant *options, GCancellable *cancellable, GprofProgressFunc progress,
                                  gpointer progress_data, GDestroyNotify progress_destroy,
                                  GAsyncReadyCallback callback, gpointer user_data);
GPROF_AVAILABLE_IN_1_0 gboolean gprof_gather_finish (GprofProfiler *profiler, GAsyncResult *result,
                                                     GError **error);

GPROF_AVAILABLE_IN_1_0 GVariant *gprof_profiler_dup_memory_report (GprofProfiler *self);

G_END_DECLS
