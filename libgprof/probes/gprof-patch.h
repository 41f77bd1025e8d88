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

typedef struct
{
  void *address; /* NULL if there is none, or the loader chooses it at run time */
  size_t size;
  const char *module; /* its path, which is empty for the program */
} GprofDefinition;

/* The function that an import of SYMBOL is bound to, unless its module looks elsewhere first. */
GprofDefinition gprof_patch_find_definition (const char *symbol);

typedef struct
{
  const char *symbol;
  void *function;
  void *definition; /* what FUNCTION calls; with NULL, the symbol is left alone */
} GprofRedirect;

/* Functions that belong together, as those of an allocator do. */
typedef struct
{
  const char *module; /* only those whose paths contain this */
  const GprofRedirect *redirects;
  size_t n_redirects;

  GprofPatchProgress progress;
  bool has_rival; /* a plugin has brought a definition of its own */
  unsigned n_redirected;
  unsigned n_refused;
} GprofRedirection;

/* Replaces every pointer to these definitions that the loader has set, in each module that is new since the
 * last call, and returns whether there was one. A module that is bound, or may come to be bound, to other
 * definitions is refused whole. It gives up if another thread is patching for long. */
bool gprof_patch_redirect (GprofRedirection *redirection);
