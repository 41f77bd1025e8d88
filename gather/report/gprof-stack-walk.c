/* Finds stacks' nodes in trees of calls. */

#include "gprof-stack-walk-private.h"

guint32
gprof_stack_walk_find_node (GprofStackWalk *self, GprofCause cause, guint32 stack)
{
  guint32 node = cause;
  gpointer known;

  if (self->pending == NULL)
    self->pending = g_array_new (FALSE, FALSE, sizeof (guint32));
  if (self->known[cause] == NULL)
    self->known[cause] = g_hash_table_new (NULL, NULL);

  for (; stack != GPROF_NONE; stack = self->stacks->parents[stack])
    {
      if (g_hash_table_lookup_extended (self->known[cause], GUINT_TO_POINTER (stack), NULL, &known))
        {
          node = GPOINTER_TO_UINT (known);
          break;
        }
      g_array_append_val (self->pending, stack);
    }

  while (self->pending->len > 0)
    {
      stack = g_array_index (self->pending, guint32, --self->pending->len);
      node = self->step (self->tree, node, stack);
      g_hash_table_insert (self->known[cause], GUINT_TO_POINTER (stack), GUINT_TO_POINTER (node));
    }
  return node;
}

void
gprof_stack_walk_clear (GprofStackWalk *self)
{
  g_clear_pointer (&self->pending, g_array_unref);
  for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
    g_clear_pointer (&self->known[cause], g_hash_table_unref);
}
