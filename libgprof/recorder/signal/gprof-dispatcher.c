/* Finds GLib's dispatcher in a stack. */

#include "gprof-dispatcher.h"

#define MAX_DISPATCHES 1023

GprofDispatcherCode gprof_dispatcher_code;

GprofLoopPosition
gprof_dispatcher_find (GprofWalk *walk)
{
  const GprofDispatcherCode *code = &gprof_dispatcher_code;
  uintptr_t size = gprof_acquire (&code->size);
  const GprofMapping *mapping = NULL;
  GprofLoopPosition position = { 0 };
  bool goes_on = size != 0, is_root = false;

  for (uint32_t depth = 0; goes_on && depth < GPROF_MAX_DEPTH; depth++)
    {
      uintptr_t pc = walk->registers.pc;

      if (pc - code->start >= size)
        position.is_checking |= pc == code->check_return || pc == code->prepare_return;
      else if (position.n_dispatches < MAX_DISPATCHES && position.n_dispatches++ == 0)
        position.sp = walk->registers.sp;
      goes_on = gprof_walk_step (walk, &mapping, &is_root);
    }
  position.is_whole = is_root;
  return position;
}
