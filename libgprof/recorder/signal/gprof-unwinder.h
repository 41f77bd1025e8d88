#pragma once

#include "gprof-rules.h"

/* Call it only through gprof_unwind_stack_run(). Works out the rule at ADDRESS and, unless FUNCTION is NULL,
 * where its function starts. The rule's fp fields describe the register numbered FOLLOWED. False when the
 * module's memory went away, so that the answer must not be kept. */
bool gprof_unwinder_find_rule (const GprofMemory *memory, const GprofMapping *mapping, uintptr_t address,
                               unsigned followed, GprofRule *rule, uintptr_t *function);
