#pragma once

/* The one place that replaces a pointer in a loaded module. Any thread may call it, outside of a signal
 * handler. A module that is still being loaded is left alone, so try again later. */

#include "../recorder/signal/gprof-base.h"

/* Fails unless SLOT is static data, in a segment without code. */
GPROF_RECORDER_API bool gprof_patch_pointer (void *slot, void *function);

/* Makes the modules whose paths contain MODULE call FUNCTION in place of the SYMBOL that they import, and
 * returns whether there was one. FUNCTION calls the real one by its name, or through dlsym(). */
GPROF_RECORDER_API bool gprof_patch_import (const char *module, const char *symbol, void *function);

typedef struct
{
  const char *symbol;
  void *function;
} GprofImport;

/* How far gprof_patch_all_imports() has come. Zeros at first. */
typedef struct
{
  uint64_t n_loads;
  uint64_t n_unloads;
  unsigned n_modules;
} GprofPatchProgress;

/* Replaces IMPORTS, in their order, in each module that has the first of them and is new since the last call.
 * That costs next to nothing while there is none. */
void gprof_patch_all_imports (const GprofImport *imports, size_t n_imports, GprofPatchProgress *progress);
