#pragma once

#include "gprof-profiler.h"

/* Any thread may call these, unless they say otherwise. */

/* Starts with OPTIONS, an a{sv} from a stranger: interval and stall (a time as text, or microseconds),
 * buffer-size (a size as text, or bytes) and tick. A bad option changes nothing. */
gboolean gprof_profiler_start_with_options (GprofProfiler *self, GVariant *options, GError **error);

/* Pauses sampling for a capture, whatever the user's own state, until the matching release. Holds nest.
 * Returns where the ring ends, in nanoseconds on the monotonic clock. */
gint64 gprof_profiler_hold (GprofProfiler *self);
void gprof_profiler_release (GprofProfiler *self);

/* On the main thread: refreshes the built-in keys, emits ::collect-metadata, and returns all keys as a{ss}.
 */
GVariant *gprof_profiler_collect_metadata (GprofProfiler *self);
/* The keys as they last stood, as a{ss}. */
GVariant *gprof_profiler_dup_metadata (GprofProfiler *self);

/* LISTENER is called when the state, stall-dir or follow-children may have changed, on the thread that did it
 * and with no lock held. ::notify comes later, in the default main context. Add it while the library loads.
 */
void gprof_profiler_add_listener (void (*listener) (GprofProfiler *self));

/* How often a start has been asked for, whether or not it changed anything. */
guint gprof_profiler_count_starts (void);

/* The latest stall's serial number, which is 0 before the first, and its times on the monotonic clock. END is
 * 0 while it lasts. */
guint32 gprof_profiler_get_latest_stall (GprofProfiler *self, gint64 *start, gint64 *end);
