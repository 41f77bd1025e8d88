/* Sums time in a tree of the calls that tell a reader something.
 *
 * The toolkit's nameless and connecting frames are left out and recursion is folded, so a function that is
 * reached in a thousand ways through a tree of widgets or render nodes is one node. Every path is still a
 * real stack with some frames missing. */

#include "gprof-call-tree-private.h"

#include "gprof-stack-walk-private.h"

#define NOTABLE_SHARE 0.12
#define MAX_RECURSION_LENGTH 64

typedef struct
{
  const GprofFrameClasses *classes;
  /* The first nodes are the causes' roots. */
  GArray *nodes;
  GprofIndex by_function;
  GprofStackWalk walk;
} Builder;

static GprofCallNode *
get_node (Builder *self, guint32 index)
{
  return &g_array_index (self->nodes, GprofCallNode, index);
}

/* A library's function does not fold away the application's code that it called back. */
static guint32
find_recursion (Builder *self, guint32 node, guint32 function)
{
  gboolean is_application = self->classes->flags[function] & GPROF_CLASS_APPLICATION;

  for (guint i = 0; node >= GPROF_N_CAUSES && i < MAX_RECURSION_LENGTH;
       node = get_node (self, node)->parent, i++)
    {
      guint32 outer = get_node (self, node)->function;

      if (outer == function)
        return node;
      if (!is_application && self->classes->flags[outer] & GPROF_CLASS_APPLICATION)
        break;
    }
  return GPROF_NONE;
}

/* Of the application's nameless functions only the callback is kept, and of the toolkit's connecting ones
 * those that a named function of the application called. */
static gboolean
is_telling (const GprofFrameClasses *classes, guint32 stack, gboolean is_outermost)
{
  guint32 function = gprof_stack_get_leaf (classes, stack);
  GprofFrameClass flags = classes->flags[function];

  if (flags & GPROF_CLASS_APPLICATION)
    return is_outermost || !(flags & GPROF_CLASS_NAMELESS);
  if (gprof_frame_class_is_informative (flags))
    return gprof_profile_get_function (classes->profile, function)->kind != GPROF_FUNCTION_WAIT;
  return !(flags & GPROF_CLASS_UNNAMED) && gprof_stack_is_library_call (classes, stack) &&
         !(classes->flags[gprof_stack_get_leaf (classes, classes->stacks->parents[stack])] &
           GPROF_CLASS_NAMELESS);
}

static guint32
step (gpointer data, guint32 parent, guint32 stack)
{
  Builder *self = data;
  guint32 function = gprof_stack_get_leaf (self->classes, stack);
  GprofFrameClass flags = self->classes->flags[function];
  GprofCause cause = get_node (self, parent)->cause;
  guint32 cut = gprof_stack_find_hidden_loop (self->classes, stack);

  if (flags & GPROF_CLASS_DISPATCH)
    return cause;
  if (cut != GPROF_NONE)
    return step (self, cause, cut);
  if (flags & GPROF_CLASS_MAIN)
    parent = cause;
  if (!is_telling (self->classes, stack, parent == cause))
    return parent;

  guint32 node = find_recursion (self, parent, function);
  if (node != GPROF_NONE)
    return node;

  guint64 key = (guint64) parent << 32 | function;
  node = GPROF_N_CAUSES + gprof_index_add (&self->by_function, &key);
  if (node == self->nodes->len)
    g_array_append_vals (self->nodes,
                         &(GprofCallNode){ parent, function, cause, .heaviest_child = GPROF_NONE }, 1);
  return node;
}

/* Running and waiting for a CPU in the same code belong together. */
static guint32
add_weight (Builder *self, const GprofWeight *weight)
{
  guint32 node;

  if (weight->cause != GPROF_CAUSE_CPU_WAIT)
    node = gprof_stack_walk_find_node (&self->walk, weight->cause,
                                       weight->cause == GPROF_CAUSE_UNSAMPLED ? GPROF_NONE : weight->stack);
  else if (weight->has_code)
    node = gprof_stack_walk_find_node (&self->walk, GPROF_CAUSE_COMPUTATION, weight->stack);
  else
    node = GPROF_CAUSE_CPU_WAIT;
  get_node (self, node)->time += weight->time;
  get_node (self, node)->part_time += weight->time;
  return node;
}

/* A part begins at each notable call that has no caller, or has a notable sibling. A library's work stays in
 * one piece, unless it calls back the application. */
static void
cut_into_parts (const GprofFrameClasses *classes, GprofCallNode *nodes, guint32 length, gint64 time)
{
  g_autofree guint32 *n_notable = g_new0 (guint32, length);
  g_autofree guint8 *may_divide = g_new0 (guint8, length);
  double notable = NOTABLE_SHARE * time;

  for (guint32 i = length; i-- > GPROF_N_CAUSES;)
    {
      GprofFrameClass flags = classes->flags[nodes[i].function];
      guint32 parent = nodes[i].parent;

      nodes[parent].time += nodes[i].time;
      if (nodes[i].time < notable)
        continue;
      n_notable[parent]++;
      may_divide[i] |=
          gprof_frame_class_is_own (flags) || (flags & GPROF_CLASS_APPLICATION && parent < GPROF_N_CAUSES) ||
          !gprof_function_is_code (gprof_profile_get_function (classes->profile, nodes[i].function));
      may_divide[parent] |= may_divide[i];
    }

  for (guint32 i = 0; i < length; i++)
    {
      guint32 parent = nodes[i].parent;

      nodes[i].head =
          parent == GPROF_NONE || (nodes[i].time >= notable &&
                                   (parent < GPROF_N_CAUSES || (may_divide[parent] && n_notable[parent] > 1)))
              ? i
              : nodes[parent].head;
    }

  for (guint32 i = length; i-- > GPROF_N_CAUSES;)
    if (nodes[i].head != i)
      {
        GprofCallNode *parent = &nodes[nodes[i].parent];

        parent->part_time += nodes[i].part_time;
        if (parent->heaviest_child == GPROF_NONE ||
            nodes[i].part_time >= nodes[parent->heaviest_child].part_time)
          parent->heaviest_child = i;
      }
}

void
gprof_call_tree_init (GprofCallTree *self, const GprofFrameClasses *classes, const GprofBlame *blame)
{
  Builder builder = { classes,
                      g_array_new (FALSE, FALSE, sizeof (GprofCallNode)),
                      GPROF_INDEX_INIT (1),
                      { classes->stacks, step, &builder } };

  for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
    g_array_append_vals (builder.nodes,
                         &(GprofCallNode){ GPROF_NONE, GPROF_NONE, cause, .heaviest_child = GPROF_NONE }, 1);

  self->leaves = g_new (guint32, blame->weights->len);
  for (guint i = 0; i < blame->weights->len; i++)
    self->leaves[i] = add_weight (&builder, &g_array_index (blame->weights, GprofWeight, i));

  self->n_nodes = builder.nodes->len;
  self->nodes = (GprofCallNode *) g_array_free (builder.nodes, FALSE);
  cut_into_parts (classes, self->nodes, self->n_nodes, blame->time);

  gprof_index_clear (&builder.by_function);
  gprof_stack_walk_clear (&builder.walk);
}

void
gprof_call_tree_clear (GprofCallTree *self)
{
  g_free (self->nodes);
  g_free (self->leaves);
}
