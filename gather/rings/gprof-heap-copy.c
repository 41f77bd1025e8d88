/* Copies the heap probe's tables while their writers go on. */

#include "gprof-heap-copy-private.h"

#include "gprof-racing-private.h"

static void
copy_live (GprofArray *copy, const GprofHeapEntry *table, guint32 n_rows, guint32 max_rows)
{
  for (guint32 row = 1; row <= MIN (n_rows, max_rows); row++)
    {
      guint32 sequence = atomic_load (&table[row].sequence);
      GprofHeapEntry entry;

      if (sequence % 2 == 0)
        continue;
      gprof_copy_racing (&entry, &table[row], sizeof entry);
      if (atomic_load (&table[row].sequence) == sequence && !gprof_array_append (copy, &entry, 1))
        return;
    }
}

static void
copy_rows (GprofArray *copy, const void *table, guint32 last_row)
{
  gsize count = MIN (last_row, GPROF_MAX_HEAP_NODES) + 1;
  gpointer out = gprof_array_reserve (copy, count);

  if (out == NULL)
    return;
  gprof_copy_racing (out, table, count * copy->element_size);
  copy->len = count;
}

gsize
gprof_heap_copy_init (GprofHeapCopy *self, const GprofHeapTables *tables)
{
  *self = (GprofHeapCopy){ .blocks = GPROF_ARRAY_INIT (GprofHeapEntry, &self->lacks_memory),
                           .objects = GPROF_ARRAY_INIT (GprofHeapEntry, &self->lacks_memory),
                           .nodes = GPROF_ARRAY_INIT (GprofHeapNode, &self->lacks_memory),
                           .totals = GPROF_ARRAY_INIT (GprofHeapSum, &self->lacks_memory) };
  if (tables == NULL || atomic_load (&tables->header.start_time) == 0)
    return 0;

  /* In this order, the nodes hold all that the others refer to. */
  copy_live (&self->blocks, tables->blocks, atomic_load (&tables->header.n_blocks), GPROF_MAX_HEAP_BLOCKS);
  copy_live (&self->objects, tables->objects, atomic_load (&tables->header.n_objects),
             GPROF_MAX_HEAP_OBJECTS);
  copy_rows (&self->totals, tables->totals, atomic_load (&tables->header.n_totals));
  copy_rows (&self->nodes, tables->nodes, atomic_load (&tables->header.n_nodes));
  gprof_copy_racing (&self->header, &tables->header, sizeof self->header);
  if (self->lacks_memory)
    gprof_heap_copy_clear (self);
  return ((gsize) self->blocks.len + self->objects.len) * sizeof (GprofHeapEntry) +
         self->nodes.len * sizeof (GprofHeapNode) + self->totals.len * sizeof (GprofHeapSum);
}

void
gprof_heap_copy_clear (GprofHeapCopy *self)
{
  gprof_array_clear (&self->blocks);
  gprof_array_clear (&self->objects);
  gprof_array_clear (&self->nodes);
  gprof_array_clear (&self->totals);
}

static void
pass_array (GprofArray *array, GprofChannel *channel)
{
  guint32 length = array->len;

  if (channel->is_receiving)
    {
      *array = (GprofArray){ .element_size = array->element_size };
      if (length > 0)
        gprof_array_fill (array, length, 0);
    }
  gprof_channel_pass (channel, array->data, (gsize) length * array->element_size);
}

void
gprof_heap_copy_pass (GprofHeapCopy *self, GprofChannel *channel)
{
  pass_array (&self->blocks, channel);
  pass_array (&self->objects, channel);
  pass_array (&self->nodes, channel);
  pass_array (&self->totals, channel);
}
