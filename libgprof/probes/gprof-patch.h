#pragma once

/* The one place that replaces a pointer in a loaded module. Any thread may call it, outside of a signal
 * handler. A module that is still being loaded is left alone, so try again later. */

#include "../recorder/signal/gprof-base.h"

/* Fails unless SLOT is static data, in a segment without code. */
GPROF_RECORDER_API bool gprof_patch_pointer (void *slot, void *function);

/* Makes the modules whose paths contain MODULE call FUNCTION in place of the SYMBOL that they import, and
 * returns whether there was one. FUNCTION calls the real one by its name, or through dlsym(). */
GPROF_RECORDER_API bool gprof_patch_import (const char *module, const char *symbol, void *function);
/* The same for an import that is bound already, and sets the function pointer at NEXT to what it was bound
 * to. */
GPROF_RECORDER_API bool gprof_patch_wrap_import (const char *module, const char *symbol, void *function,
                                                 void *next);

/* A handle for dlsym() of the first module whose path contains MODULE, or NULL. It also finds one that a
 * binding has loaded privately, and never searches the disk. */
GPROF_RECORDER_API void *gprof_patch_open_loaded (const char *module);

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
