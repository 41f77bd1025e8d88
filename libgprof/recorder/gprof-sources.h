#pragma once

/* Reads GLib's sources, and its record of the one that a thread is dispatching, without calling GLib. */

#include "gprof-glib-layout.h"
#include "signal/gprof-thread.h"

typedef struct
{
  const void *funcs;
  const char *name; /* for its sources that have none */
  const char *dispatch_name;
} GprofSourceKind;

/* What libgprof has found out about the GLib that is loaded. */
typedef struct
{
  GprofDispatcherCode code;
  const void *plain_callback_funcs; /* NULL unless they go with a GprofPlainCallback */
  const GprofSourceKind *kinds;     /* up to one without a name */
} GprofGlibFacts;

/* Once, before any loop is watched. */
GPROF_RECORDER_API void gprof_sources_set_up (const GprofGlibFacts *facts);

/* Gives a name to the function that dispatches the sources of FUNCS, in case it has no symbol. */
void gprof_sources_learn_kind (const void *funcs, const void *dispatch);

/* Such as “idle”, or empty. */
const char *gprof_sources_name_kind (const void *funcs);

/* On the thread that is dispatching SOURCE. */
void gprof_sources_copy_name (const GprofSource *source, char name[GPROF_SOURCE_NAME_SIZE]);
/* Likewise: whether NAME is what that would copy. */
bool gprof_sources_has_name (const GprofSource *source, const char name[GPROF_SOURCE_NAME_SIZE]);

/* For other threads. MEMORY is /proc/self/mem, so nothing faults, but the caller must check afterwards that
 * the dispatch is still going on: only that keeps a source alive. */
GPROF_RECORDER_API bool gprof_sources_fetch (int memory, const void *address, void *out, size_t size);
bool gprof_sources_fetch_name (int memory, const GprofSource *address, GprofSource *source,
                               GprofCulpritName *name);
