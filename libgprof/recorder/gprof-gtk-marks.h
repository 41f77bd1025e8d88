#pragma once

/* Receives the marks that GTK 4's main thread writes for Sysprof. docs/inside-main-loop.md says how, and why
 * so. */

#include "signal/gprof-base.h"

/* If GPROF_GTK_MARKS is on and GTK is loaded, gets ready for its first mark. Whoever calls this must see to
 * it that the main loop will be watched. */
GPROF_RECORDER_API void gprof_gtk_marks_offer (void);

/* Turns what GTK has written on the calling thread into markers, or drops it when not recording. */
GPROF_RECORDER_API void gprof_gtk_marks_take (void);
