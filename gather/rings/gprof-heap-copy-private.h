#pragma once

#include "gather/profile/gprof-array-private.h"
#include "gprof-channel-private.h"
#include "libgprof/recorder/signal/gprof-heap-layout.h"

/* The live entries of the heap probe's tables, and all of its stacks and totals. Nothing in them has been
 * checked. The header's start time is zero if there is none. */
typedef struct
{
  GprofHeapHeader header;
  GprofArray blocks;
  GprofArray objects;
  GprofArray nodes; /* with the unused row 0 */
  GprofArray totals;
  gboolean lacks_memory; /* so the arrays are empty */
} GprofHeapCopy;

/* TABLES may be NULL. It never delays the writers: what they free meanwhile is left out. Returns its size. */
gsize gprof_heap_copy_init (GprofHeapCopy *self, const GprofHeapTables *tables);
void gprof_heap_copy_clear (GprofHeapCopy *self);

/* Passes the arrays, after SELF itself has been passed as bytes. */
void gprof_heap_copy_pass (GprofHeapCopy *self, GprofChannel *channel);
