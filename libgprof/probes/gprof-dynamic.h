#pragma once

/* Reads a loaded module's dynamic section. Call it inside dl_iterate_phdr(), where the module cannot go. */

#include <link.h>

#include "../recorder/signal/gprof-base.h"

typedef struct dl_phdr_info GprofLoadedModule;

/* NULL while the module is still being loaded. */
const ElfW (Dyn) * gprof_dynamic_find (const GprofLoadedModule *module);

/* The symbol by which the module itself defines NAME, or NULL. Unlike dlsym(), it never gives the stub that
 * stands for a function's address in a program that is not position-independent, and runs no constructor. */
const ElfW (Sym) * gprof_dynamic_find_definition (const GprofLoadedModule *module, const char *name);

typedef enum
{
  GPROF_SLOT_CALL,    /* of the procedure linkage table, which may not be bound yet */
  GPROF_SLOT_ADDRESS, /* another of the global offset table */
  GPROF_SLOT_DATA,    /* a variable or a constant that began as the symbol's address */
} GprofSlotKind;

typedef void (*GprofSlotFunc) (const GprofLoadedModule *module, const char *symbol, void **slot,
                               GprofSlotKind kind, void *data);

/* Calls FUNC for each pointer that the loader sets to a symbol's address. */
void gprof_dynamic_list_slots (const GprofLoadedModule *module, GprofSlotFunc func, void *data);
