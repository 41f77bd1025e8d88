#pragma once

/* Times the turns of a main loop. A turn lasts from one poll to the next, so a nested loop ends the turn that
 * runs it. The loop's own thread calls these while recording. */

#include "gprof-sources.h"
#include "signal/gprof-thread.h"

GPROF_RECORDER_API bool gprof_loop_is_in_turn (void);
/* A poll that does not wait needs no beginning. */
GPROF_RECORDER_API void gprof_loop_begin_poll (void);
/* Returns the time, or 0 if there is nothing to note. DISPATCHER_SP is about where the stack pointer will be
 * when this turn dispatches a source, or 0. */
GPROF_RECORDER_API int64_t gprof_loop_end_poll (const void *context, const GprofDispatchRecord *record,
                                                uintptr_t dispatcher_sp);

/* For any thread, once recording has begun: thread TID may be in the middle of a turn of CONTEXT. */
GPROF_RECORDER_API void gprof_loop_expect (int32_t tid, const void *context,
                                           const GprofDispatchRecord *record);

/* Optional. SP is the dispatcher's. An end counts only with the SP and TOKEN of a beginning, and may never
 * come. */
GPROF_RECORDER_API void gprof_loop_begin_dispatch (const GprofSource *source, uintptr_t callback,
                                                   uintptr_t sp, const void *token);
GPROF_RECORDER_API void gprof_loop_end_dispatch (uintptr_t sp, const void *token);

/* As the calling thread exits. */
void gprof_loop_end_thread (void);

/* Start-up ends with the first frame; until there is one, with the first time that the loop has nothing to
 * do. */
GPROF_RECORDER_API void gprof_loop_note_first_wait (void);
GPROF_RECORDER_API void gprof_loop_note_frame (void);

/* After each frame, drawn or not. */
GPROF_RECORDER_API void gprof_loop_end_frame (int64_t now, bool is_late);

/* Nobody inspects a thread on standby, so its polls are written as they end. The watcher writes what there is
 * of one that goes on. */
void gprof_loop_write_idle (GprofThread *thread, int64_t now);

/* When the last stall that has ended began, or 0. */
int64_t gprof_loop_peek_stall (void);
