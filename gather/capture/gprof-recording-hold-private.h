#pragma once

#include <glib.h>

/* A hold keeps the profiler recording for somebody who wants a stretch of time. When the last hold ends, the
 * profiler stops, if it was a hold that started it and nobody has asked for a start since. Any thread may
 * call these. Meanwhile every thread is sampled, in any mode; *SINCE is when the stretch begins. */
gboolean gprof_recording_hold_begin (gint64 *since, GError **error);
void gprof_recording_hold_end (void);
