/* What several formats need to know of a heap. */

#include "gprof-heap-facts.h"

char *
gprof_names_describe_heap (const GprofNames *self, const GprofHeap *heap)
{
  return g_strdup_printf ("%s: Heap: estimated from a sample for every %" G_GUINT64_FORMAT
                          " bytes%s, over %" G_GINT64_FORMAT " ms%s; older blocks%s and mmap are not seen",
                          self->processes[heap->process], heap->last_interval,
                          heap->last_interval > heap->interval ? ", after thinning" : "",
                          (heap->end - heap->start) / 1000000,
                          heap->is_selection ? ", of which only live blocks were selected" : "",
                          heap->has_slices ? ", GSlice's slices" : "");
}

GArray *
gprof_heap_list_freed (GprofProfile *profile, guint32 index)
{
  const GprofHeap *heap = gprof_profile_get_heap (profile, index);
  GArray *freed = g_array_new (FALSE, FALSE, sizeof (GprofHeapBlock));
  GprofTally bytes;

  /* By stack plus one, which wraps GPROF_NONE around to 0. */
  gprof_tally_init (&bytes, gprof_profile_get_stacks (profile)->length + (gsize) 1);
  for (guint32 i = 0; i < heap->n_totals; i++)
    {
      const GprofHeapTotal *total = gprof_profile_get_heap_total (profile, index, i);

      gprof_tally_add (&bytes, total->stack + 1, total->bytes);
    }
  for (guint32 i = 0; i < heap->n_blocks; i++)
    {
      const GprofHeapBlock *block = gprof_profile_get_heap_block (profile, index, i);

      bytes.sums[block->stack + 1] -= block->weight;
    }
  for (guint i = 0; i < bytes.used->len; i++)
    {
      guint32 used = g_array_index (bytes.used, guint32, i);

      if (bytes.sums[used] > 0)
        g_array_append_vals (freed, &(GprofHeapBlock){ .weight = bytes.sums[used], .stack = used - 1 }, 1);
    }
  gprof_tally_clear (&bytes);
  return freed;
}
