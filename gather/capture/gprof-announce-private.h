#pragma once

#include "gprof-capture-private.h"

/* Ends a capture that has no caller to answer: emits ::captured and Captured with REASON, which must live for
 * ever, or logs the failure. Any thread may call it. */
void gprof_announce_capture (const GprofCaptureResult *result, gpointer reason);

/* LISTENER hears of each such file, on any thread. Add it while the library loads. */
void gprof_announce_add_listener (void (*listener) (const char *path, const char *reason));
