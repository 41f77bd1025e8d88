#pragma once

/* Fills the ring's table of what the process knows about its functions. What has no room is counted. */

#include "signal/gprof-layout.h"
#include "signal/gprof-memory.h"

/* For any thread. NAME must last for ever, and the first one for a function stands. */
void gprof_learned_suggest (const void *function, const char *name);

void gprof_learned_inherit (GprofLearned *table, const GprofLearned *old);

/* The rest is for the watcher alone. These two return 0 without room. */
uint16_t gprof_learned_add_text (const char *text);
uint16_t gprof_learned_add_type (const char *name, uint16_t parent, uint16_t size);

/* Due before each group of functions, as a module may have taken another's place. */
void gprof_learned_recheck_modules (void);
/* Completes ROW and adds it, if ADDRESS is in a module's code. */
void gprof_learned_add_function (const GprofMemory *memory, uintptr_t address, GprofLearnedFunction row);
/* Adds ROW as it is, unless the table has it. */
void gprof_learned_add_row (GprofLearnedFunction row);
void gprof_learned_count_loss (void);

void gprof_learned_add_suggestions (const GprofMemory *memory);
