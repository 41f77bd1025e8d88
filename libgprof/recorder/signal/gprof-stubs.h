#pragma once

#include "gprof-rules.h"

/* If a thread that was interrupted at ADDRESS is in a linker's stub, sets the RULE that finds its caller. */
void gprof_stubs_find_rule (const GprofMemory *memory, uintptr_t address, GprofRule *rule);
