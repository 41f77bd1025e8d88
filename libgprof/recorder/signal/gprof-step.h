#pragma once

/* The ways from one frame of a walk to its caller's. */

#include "gprof-walk.h"

#define GPROF_WORD ((intptr_t) sizeof (uintptr_t))
/* How far above the stack pointer we believe unwind data that a frame ends. */
#define GPROF_MAX_FRAME_SIZE ((uintptr_t) 1 << 26)

typedef enum
{
  GPROF_STEP_DONE,
  GPROF_STEP_ROOT,
  GPROF_STEP_FAILED,
  GPROF_STEP_BUSY,
  GPROF_STEP_MODULES_FULL,
} GprofStepResult;

/* False when another thread is using the unwinder. */
bool gprof_step_find_rule (GprofWalk *walk, const GprofMapping *mapping, GprofRule *rule,
                           GprofRawFrame *frame);

GprofStepResult gprof_step_by_rule (GprofWalk *walk, GprofRule rule);
/* BASE is the value of the rule's register. */
GprofStepResult gprof_step_from (GprofWalk *walk, GprofRule rule, uintptr_t base);
GprofStepResult gprof_step_by_frame_pointer (GprofWalk *walk);
GprofStepResult gprof_step_through_signal (GprofWalk *walk);
GprofStepResult gprof_step_into_context (GprofWalk *walk, uintptr_t context);

/* Only an interrupted frame has all its registers; the others have their sp and fp. */
bool gprof_step_read_register (GprofWalk *walk, unsigned number, uintptr_t *value);

/* Whether FP points to a caller's frame pointer and a return address. */
bool gprof_step_read_frame_record (GprofWalk *walk, uintptr_t fp, uintptr_t *caller_fp,
                                   uintptr_t *return_address);

bool gprof_step_follows_call (const GprofWalk *walk, uintptr_t address);

/* An emulator keeps its own way back from a handler outside every module. */
bool gprof_step_returns_from_signal (const GprofWalk *walk);
