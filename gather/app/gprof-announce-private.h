#pragma once

#include "gather/capture/gprof-capture-private.h"

/* Ends a capture that has no caller to answer: emits ::captured and Captured with REASON, which must live for
 * ever, or logs the failure. Any thread may call it. */
void gprof_announce_capture (const GprofCaptureResult *result, gpointer reason);
