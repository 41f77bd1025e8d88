#pragma once

/* Remembers where sources and tasks came from, by their addresses. That is kept outside the ring, and written
 * into it only beside a marker that refers to it. Any thread may call these. */

#include "signal/gprof-arch.h"
#include "signal/gprof-origin.h"

/* OBJECT has just been created from CALLER. CAUSE is NULL outside of any dispatch or task, and all zeros in
 * one of unknown origin. */
void gprof_origins_add (const void *object, const char *kind, const GprofRegisters *caller,
                        const GprofOrigin *cause);
void gprof_origins_replace (const void *object, const GprofOrigin *origin);
void gprof_origins_remove (const void *object);

/* Fills *ORIGIN with zeros if it is unknown. SOURCE_FUNCS tells a source's kind, and is NULL for a task. */
bool gprof_origins_find (const void *object, const void *source_funcs, GprofOrigin *origin);

/* Writes a marker for each link. Unless IS_VITAL, one that was written a moment ago is left out. */
void gprof_origins_write (const GprofOrigin *origin, bool is_vital);
