#pragma once

/* Where the slow part of a stack walk runs: one thread at a time, with signals blocked, on a stack of our
 * own. libunwind needs more stack than an interrupted thread may have left, and must never be entered twice.
 */

#include "gprof-base.h"

#define GPROF_UNWIND_STACK_SIZE (128 * 1024)

extern uint8_t gprof_unwind_stack[GPROF_UNWIND_STACK_SIZE];

/* Returns false, without running FUNCTION, when another thread uses that stack for too long. */
bool gprof_unwind_stack_run (void (*function) (void *data), void *data, bool in_handler);

/* Keeps other threads out, as around fork, so that the child does not inherit work that is half done. */
bool gprof_unwind_stack_reserve (int64_t timeout);
void gprof_unwind_stack_unreserve (void);
