#pragma once

/* The functions that stand in for the allocator's, and for those through which GObject gets its instances. */

#include "libgprof/recorder/signal/gprof-base.h"

typedef struct
{
  /* GPROF_MESSAGE()s, or NULL. */
  const char *no_blocks;
  const char *no_objects;
  uint32_t flags; /* GprofHeapFlags */
} GprofHeapHooks;

/* Puts them into the modules that are new. Returns false if there is none. HOOKS is the same at each call,
 * and zeros at first. One thread at a time may call these. */
bool gprof_heap_hooks_install (GprofHeapHooks *hooks);

/* Called first, it has FUNCTION run before each dlsym(). That is how a host first reaches into a new module.
 */
void gprof_heap_hooks_watch_loader (void (*function) (void));
