#pragma once

#include <gprof.h>

/* A tree that grows by asking for a parent's child with some key. Parents come before their children. */
typedef struct
{
  guint32 parent; /* GPROF_NONE at a root */
  guint32 key;
} GprofTreeNode;

typedef struct
{
  GArray *nodes;
  GHashTable *children;
} GprofTree;

void gprof_tree_init (GprofTree *self);
void gprof_tree_clear (GprofTree *self);
guint32 gprof_tree_add (GprofTree *self, guint32 parent, guint32 key);

static inline GprofTreeNode
gprof_tree_get (const GprofTree *self, guint32 node)
{
  return g_array_index (self->nodes, GprofTreeNode, node);
}

/* A profile's stacks with those merged that differ only in addresses and lines. Its keys are functions. Time
 * without a stack has a root of its own, whose function is the one after the profile's last. */
typedef struct
{
  GprofTree tree;
  guint32 *stack_nodes;
  guint32 unsampled_node;
} GprofCallTree;

#define GPROF_UNSAMPLED_NAME "[unsampled]"

/* SAME_AS, unless it is NULL, gives each function the one to count it as. */
void gprof_call_tree_init (GprofCallTree *self, GprofProfile *profile, const guint32 *same_as);
void gprof_call_tree_clear (GprofCallTree *self);

static inline guint32
gprof_call_tree_find (const GprofCallTree *self, guint32 stack)
{
  return stack == GPROF_NONE ? self->unsampled_node : self->stack_nodes[stack];
}

/* Sums of time by index. Emptying them costs only as much as was added, so they can serve each of many
 * threads in turn. */
typedef struct
{
  gint64 *sums;
  GArray *used; /* of guint32: the indices that have a sum, in the order that they got one */
} GprofTally;

void gprof_tally_init (GprofTally *self, gsize length);
void gprof_tally_clear (GprofTally *self);
void gprof_tally_add (GprofTally *self, guint32 index, gint64 duration);
void gprof_tally_empty (GprofTally *self);

/* VALUE in multiples of UNIT, to the nearest. */
static inline gint64
gprof_round_to_units (gint64 value, gint64 unit)
{
  return value / unit + (value % unit >= unit - unit / 2);
}
