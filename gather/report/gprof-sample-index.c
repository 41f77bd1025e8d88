/* Finds the samples that share time with a span. */

#include "gprof-sample-index-private.h"

#define BLOCK 64
#define ROOT 1

/* A binary tree over blocks of one thread's samples. Node N has the children 2N and 2N + 1, and holds the
 * earliest start below it. */
typedef struct
{
  const GprofSamples *samples;
  guint32 n_leaves;
  gint64 starts[];
} Tree;

struct _GprofSampleIndex
{
  GPtrArray *trees;
};

static gint64
get_start (const GprofSamples *samples, guint32 index)
{
  return samples->times[index] - samples->durations[index];
}

static Tree *
tree_new (const GprofSamples *samples)
{
  guint32 n_leaves = 1u << g_bit_storage (samples->length / BLOCK);
  Tree *self = g_malloc (sizeof (Tree) + 2 * sizeof (gint64) * n_leaves);
  gint64 *leaves = self->starts + n_leaves;

  *self = (Tree){ samples, n_leaves };
  for (guint32 block = 0; block < n_leaves; block++)
    leaves[block] = G_MAXINT64;
  for (guint32 i = 0; i < samples->length; i++)
    leaves[i / BLOCK] = MIN (leaves[i / BLOCK], get_start (samples, i));
  for (gsize node = n_leaves - 1; node >= ROOT; node--)
    self->starts[node] = MIN (self->starts[2 * node], self->starts[2 * node + 1]);
  return self;
}

/* The first sample of the next block after BLOCK_INDEX in which one begins by TIME. */
static guint64
skip_blocks (const Tree *self, guint32 block_index, gint64 time)
{
  gsize node = self->n_leaves + block_index;

  for (; node % 2 == 1 || self->starts[node + 1] > time; node /= 2)
    if (node == ROOT)
      return self->samples->length;

  for (node++; node < self->n_leaves;)
    node = self->starts[2 * node] <= time ? 2 * node : 2 * node + 1;
  return (node - self->n_leaves) * BLOCK;
}

static guint32
find_begun_by (const Tree *self, guint32 from, gint64 time)
{
  for (guint64 i = from; i < self->samples->length;
       i = (i + 1) % BLOCK != 0 ? i + 1 : skip_blocks (self, i / BLOCK, time))
    if (get_start (self->samples, i) <= time)
      return i;
  return GPROF_NONE;
}

static guint32
find_first_after (const GprofSamples *samples, gint64 time)
{
  guint32 low = 0, high = samples->length;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (samples->times[middle] <= time)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

GprofSampleIndex *
gprof_sample_index_new (GprofProfile *profile)
{
  GprofSampleIndex *self = g_new (GprofSampleIndex, 1);

  self->trees = g_ptr_array_new_with_free_func (g_free);
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    g_ptr_array_add (self->trees, tree_new (gprof_profile_get_thread (profile, i)->samples));
  return self;
}

void
gprof_sample_index_free (GprofSampleIndex *self)
{
  g_ptr_array_unref (self->trees);
  g_free (self);
}

guint32
gprof_sample_index_first (const GprofSampleIndex *self, guint32 thread, GprofSpan span)
{
  const Tree *tree = g_ptr_array_index (self->trees, thread);

  return find_begun_by (tree, find_first_after (tree->samples, span.start), span.end);
}

guint32
gprof_sample_index_next (const GprofSampleIndex *self, guint32 thread, GprofSpan span, guint32 previous)
{
  return find_begun_by (g_ptr_array_index (self->trees, thread), previous + 1, span.end);
}
