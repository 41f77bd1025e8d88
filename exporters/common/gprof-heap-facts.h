#pragma once

#include "gprof-call-tree.h"
#include "gprof-names.h"

/* One printable line of English on what HEAP's figures are, and what they leave out. */
char *gprof_names_describe_heap (const GprofNames *self, const GprofHeap *heap);

/* A GprofHeapBlock, with a weight and a stack alone, for each stack that allocated more than is live. Viewers
 * that replay allocations get their totals right from each of these, allocated and freed at once. */
GArray *gprof_heap_list_freed (GprofProfile *profile, guint32 heap);

/* No allocator returns it. */
#define GPROF_FREED_ADDRESS 1

/* A heap outlasts the ring, and viewers hide what is outside their time line. */
static inline gint64
gprof_clamp_to_profile (const GprofProfileInfo *info, gint64 time)
{
  return MAX (info->start, MIN (time, info->end - 1));
}
