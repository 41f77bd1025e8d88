/* Sums a profile's samples into a tree of calls. */

#include "gprof-call-tree.h"

static guint
hash_pair (gconstpointer pair)
{
  return (GPOINTER_TO_SIZE (pair) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)) >> 32;
}

void
gprof_tree_init (GprofTree *self)
{
  self->nodes = g_array_new (FALSE, FALSE, sizeof (GprofTreeNode));
  self->children = g_hash_table_new (hash_pair, NULL);
}

void
gprof_tree_clear (GprofTree *self)
{
  g_clear_pointer (&self->nodes, g_array_unref);
  g_clear_pointer (&self->children, g_hash_table_unref);
}

guint32
gprof_tree_add (GprofTree *self, guint32 parent, guint32 key)
{
  G_STATIC_ASSERT (sizeof (gpointer) >= 2 * sizeof (guint32));
  gpointer pair = GSIZE_TO_POINTER ((gsize) parent << 32 | key);
  gpointer found;

  if (g_hash_table_lookup_extended (self->children, pair, NULL, &found))
    return GPOINTER_TO_UINT (found);

  GprofTreeNode node = { parent, key };
  g_hash_table_insert (self->children, pair, GUINT_TO_POINTER (self->nodes->len));
  g_array_append_val (self->nodes, node);
  return self->nodes->len - 1;
}

void
gprof_call_tree_init (GprofCallTree *self, GprofProfile *profile, const guint32 *same_as)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);

  gprof_tree_init (&self->tree);
  self->unsampled_node = gprof_tree_add (&self->tree, GPROF_NONE, gprof_profile_get_n_functions (profile));
  self->stack_nodes = g_new (guint32, stacks->length);
  for (guint32 i = 0; i < stacks->length; i++)
    {
      guint32 function = gprof_profile_get_frame (profile, stacks->frames[i])->function;
      guint32 parent = stacks->parents[i] == GPROF_NONE ? GPROF_NONE : self->stack_nodes[stacks->parents[i]];

      self->stack_nodes[i] =
          gprof_tree_add (&self->tree, parent, same_as != NULL ? same_as[function] : function);
    }
}

void
gprof_call_tree_clear (GprofCallTree *self)
{
  gprof_tree_clear (&self->tree);
  g_clear_pointer (&self->stack_nodes, g_free);
}

void
gprof_tally_init (GprofTally *self, gsize length)
{
  self->sums = g_new0 (gint64, length);
  self->used = g_array_new (FALSE, FALSE, sizeof (guint32));
}

void
gprof_tally_clear (GprofTally *self)
{
  g_clear_pointer (&self->sums, g_free);
  g_clear_pointer (&self->used, g_array_unref);
}

void
gprof_tally_add (GprofTally *self, guint32 index, gint64 duration)
{
  if (duration <= 0)
    return;
  if (self->sums[index] == 0)
    g_array_append_val (self->used, index);
  self->sums[index] += MIN (duration, G_MAXINT64 - self->sums[index]);
}

void
gprof_tally_empty (GprofTally *self)
{
  for (guint i = 0; i < self->used->len; i++)
    self->sums[g_array_index (self->used, guint32, i)] = 0;
  g_array_set_size (self->used, 0);
}
