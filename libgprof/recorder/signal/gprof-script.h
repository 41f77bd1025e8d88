#pragma once

/* Script frames. A probe for an interpreter sets a reader, which every walk calls first. The walk then puts
 * each script frame just inside the native frame that holds its anchor. */

#include "gprof-walk.h"

/* Adds the thread's frames to STACK, innermost first. It may run in the signal handler, with about 400 bytes
 * of stack, so whatever is larger goes in SCRATCH. That has GPROF_SCRIPT_SCRATCH_SIZE bytes, begins as zeros,
 * is the reader's own, and stays as it is from one call to the next.
 *
 * If WALK has a tid, this is the watcher, and that thread may wake at any moment. Otherwise the thread is the
 * caller: interrupted if WALK is in_handler, and else taking a marker's stack. */
typedef void (*GprofScriptReader) (const GprofWalk *walk, GprofScriptStack *stack, void *scratch);

void gprof_script_set_reader (GprofScriptLanguage language, GprofScriptReader reader);

/* For the walk. Returns how many frames it has left in the cache's stack, in order of their anchors. */
uint32_t gprof_script_read_stack (const GprofWalk *walk);
void gprof_script_count_losses (const GprofRawFrame *frames, uint32_t depth);

/* Copies at most a page from anywhere, and fails rather than faults. */
bool gprof_script_copy (const GprofWalk *walk, void *out, uintptr_t address, size_t length);

/* Puts LENGTH bytes of UTF-8 into the ring, and returns 0 if there is no room. */
GprofScriptRef gprof_script_keep_text (const char *text, size_t length);
void gprof_script_count_cut_text (void);

/* The frame for LINE of the function that is defined at FIRST_LINE; either may be 0. If NAME or FILE is 0, or
 * the ring has no room, it is a placeholder. A frame stays valid for as long as the process lives. */
GprofRawFrame gprof_script_make_frame (GprofScriptRef name, GprofScriptRef file, uint32_t first_line,
                                       uint32_t line);

/* In place of a frame: leaves out the native frame that holds the anchor, which is a probe's own. */
#define GPROF_SCRIPT_HIDE_NATIVE ((GprofRawFrame) 0)

/* ANCHOR is an address on the C stack. Returns false when the stack is full: it then ends in a placeholder.
 */
static inline bool
gprof_script_add (GprofScriptStack *stack, uintptr_t anchor, GprofRawFrame frame)
{
  if (stack->depth == GPROF_MAX_SCRIPT_FRAMES)
    {
      stack->frames[stack->depth - 1].frame = GPROF_FRAME_SCRIPT_MISSING;
      return false;
    }
  stack->frames[stack->depth++] = (GprofScriptFrame){ anchor, frame };
  return true;
}
