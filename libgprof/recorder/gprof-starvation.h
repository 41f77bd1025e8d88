#pragma once

/* Follows a source that is ready while its loop dispatches others of a higher priority. All of this is for
 * the loop's own thread. */

#include "gprof-sources.h"

/* G_PRIORITY_DEFAULT_IDLE. A source from there on has said that it can wait. */
#define GPROF_PATIENT_PRIORITY 200

/* A source that is ready, and for how long it has been due, or 0 if it has no such time. */
typedef struct
{
  const GprofSource *source;
  int64_t overdue;
} GprofReadySource;

/* After a poll: whether to look for ready sources with a priority number above *PRIORITY. *WAITER is the one
 * that is being followed, only to compare, or NULL. */
GPROF_RECORDER_API bool gprof_starvation_wants_search (int *priority, const void **waiter);
/* The answer, while the context is locked: the waiter if it is still ready, else the most urgent, or none. */
GPROF_RECORDER_API void gprof_starvation_note_search (GprofReadySource found);

/* PREVIOUS is the loop's turn_start until NOW. */
void gprof_starvation_begin_turn (const void *context, int64_t previous, int64_t now);
void gprof_starvation_note_stall (int64_t start, int64_t end);
void gprof_starvation_begin_dispatch (const GprofSource *source);
void gprof_starvation_end_dispatch (const GprofDispatchSum *sum, int64_t time);
void gprof_starvation_end (void);
