#pragma once

/* Times the turns of a main loop. A turn lasts from one poll to the next, so a nested loop ends the turn that
 * runs it. The loop's own thread calls these while recording. */

#include "signal/gprof-layout.h"

typedef struct
{
  int64_t start;
  uintptr_t callback;
  GprofStringRef source;
} GprofDispatch;

/* Both return the time, or 0 if there is nothing to note. */
GPROF_RECORDER_API int64_t gprof_loop_begin_poll (void);
GPROF_RECORDER_API int64_t gprof_loop_end_poll (void);

/* *OUTER keeps the dispatch that this one is nested in. The end is due only after true. */
GPROF_RECORDER_API bool gprof_loop_begin_dispatch (const char *source, uintptr_t callback,
                                                   GprofDispatch *outer);
GPROF_RECORDER_API void gprof_loop_end_dispatch (const GprofDispatch *outer, int priority);

/* Start-up ends with the first frame; until there is one, with the first time that the loop has nothing to
 * do. */
GPROF_RECORDER_API void gprof_loop_note_first_wait (void);
GPROF_RECORDER_API void gprof_loop_note_frame (void);

/* For the watcher: takes the last stall that has ended, if there is a new one. */
bool gprof_loop_take_stall (int64_t *start, int64_t *end);
/* When the last stall that has ended began, or 0. */
int64_t gprof_loop_peek_stall (void);
