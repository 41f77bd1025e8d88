#pragma once

/* Finds a register that the next step needs, and that the walk lacks. */

#include "gprof-step.h"

bool gprof_recover_stack_pointer (GprofWalk *walk, GprofRule rule);

/* False when another thread is using the unwinder. */
bool gprof_recover_frame_pointer (GprofWalk *walk, const GprofMapping *mapping, GprofRule rule);

/* For a rule whose register is neither of those. */
GprofStepResult gprof_recover_and_step (GprofWalk *walk, GprofRule rule);
