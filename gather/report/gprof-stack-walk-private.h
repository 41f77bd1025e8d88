#pragma once

#include "gprof-frame-classes-private.h"

/* Finds stacks' nodes in trees of calls, one for each cause, and visits each frame only once. The root of a
 * cause's tree is the node of that number. */
typedef struct
{
  const GprofStacks *stacks;
  /* From the node of STACK's caller to that of STACK. */
  guint32 (*step) (gpointer tree, guint32 parent, guint32 stack);
  gpointer tree;
  GHashTable *known[GPROF_N_CAUSES];
  GArray *pending;
} GprofStackWalk;

guint32 gprof_stack_walk_find_node (GprofStackWalk *self, GprofCause cause, guint32 stack);
void gprof_stack_walk_clear (GprofStackWalk *self);
