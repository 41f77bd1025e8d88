#pragma once

#include "gprof-blame-private.h"

/* A function, as reached by one path of telling calls. */
typedef struct
{
  /* It has a lower index. GPROF_NONE at the root of a cause. */
  guint32 parent;
  guint32 function;
  GprofCause cause;
  /* With its callees'. */
  gint64 time;
  /* The node at which its part of the tree begins, its time within that part, and the child with most of it.
   */
  guint32 head;
  gint64 part_time;
  guint32 heaviest_child;
} GprofCallNode;

/* The time of a blame by cause and call, cut into parts where it divides. */
typedef struct
{
  GprofCallNode *nodes;
  guint32 n_nodes;
  /* The node of each of the blame's weights. */
  guint32 *leaves;
} GprofCallTree;

void gprof_call_tree_init (GprofCallTree *self, const GprofFrameClasses *classes, const GprofBlame *blame);
void gprof_call_tree_clear (GprofCallTree *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofCallTree, gprof_call_tree_clear)
