#pragma once

/* Finds GLib's dispatcher in a stack. Unlike any record of dispatches, the stack is still right after an
 * exception or a longjmp. */

#include "gprof-walk.h"

/* GLib's code, as a trial run has shown it. All zeros until then. */
typedef struct
{
  uintptr_t start; /* of the function that dispatches sources, and frees those that are done */
  _Atomic uintptr_t size;
  uintptr_t check_return;   /* where a source's check function returns to, */
  uintptr_t prepare_return; /* and its prepare function */
} GprofDispatcherCode;

/* One word, so that a signal handler can publish it. */
typedef union
{
  uint64_t bits;
  struct
  {
    uint64_t sp : 52; /* the dispatcher's, in the innermost dispatch */
    uint64_t n_dispatches : 10;
    uint64_t is_checking : 1; /* or preparing */
    uint64_t is_whole : 1;    /* the walk reached the root */
  };
} GprofLoopPosition;

extern GprofDispatcherCode gprof_dispatcher_code;

GprofLoopPosition gprof_dispatcher_find (GprofWalk *walk);
