/* The part of the page's JSON that is about memory. */

#include "gprof-call-tree.h"
#include "gprof-page.h"

/* The others are in the graph, but not in the list. */
#define MAX_LISTED 100

static guint32
get_node (Page *self, guint32 stack)
{
  return stack == GPROF_NONE ? 0 : self->stack_nodes[stack];
}

/* Each amount is two numbers: a node, and how much it has. Empties TALLY, which counts by node. */
static void
write_amounts (Page *self, const char *key, GprofTally *tally)
{
  PUT_ARRAY (self->out, key, i, tally->used->len)
    {
      guint32 node = g_array_index (tally->used, guint32, i);

      put_integer (self->out, NULL, node);
      put_integer (self->out, NULL, tally->sums[node]);
    }
  gprof_tally_empty (tally);
}

static void
write_heap (Page *self, guint32 index, GprofTally *tally)
{
  GprofProfile *profile = self->profile;
  const GprofHeap *heap = gprof_profile_get_heap (profile, index);

  put_json (self->out, NULL, "\n{");
  put_integer (self->out, "process", heap->process);
  put_time (self, "start", heap->start);
  put_time (self, "end", heap->end);
  for (guint32 i = 0; i < heap->n_blocks; i++)
    {
      const GprofHeapBlock *block = gprof_profile_get_heap_block (profile, index, i);

      gprof_tally_add (tally, get_node (self, block->stack), block->weight);
    }
  write_amounts (self, "live", tally);
  for (guint32 i = 0; i < heap->n_totals; i++)
    {
      const GprofHeapTotal *total = gprof_profile_get_heap_total (profile, index, i);

      gprof_tally_add (tally, get_node (self, total->stack), total->bytes);
    }
  write_amounts (self, "allocated", tally);
  for (guint32 i = 0; i < heap->n_objects; i++)
    {
      const GprofHeapObjects *objects = gprof_profile_get_heap_objects (profile, index, i);

      gprof_tally_add (tally, get_node (self, objects->stack), objects->count);
    }
  write_amounts (self, "objects", tally);
  end_object (self->out);
}

static void
write_site (Page *self, const GprofHeapSite *site, GprofTally *tally)
{
  put_json (self->out, NULL, "\n{");
  put_text (self->out, "measure", site->type_name != NULL ? "objects" : "live");
  put_printable (self, "text", site->text);
  put_text (self->out, "pattern", site->pattern);
  put_integer (self->out, "heap", site->heap);
  put_number (self->out, "share", site->stack_share);
  PUT_ARRAY (self->out, "ages", i, site->n_ages)
    put_number (self->out, NULL, site->ages[i]);
  PUT_ARRAY (self->out, "lines", i, site->n_lines)
    gprof_page_write_line (self, site->lines[i]);
  for (guint32 i = 0; i < site->n_stacks; i++)
    gprof_tally_add (tally, get_node (self, site->stacks[i]), site->amounts[i]);
  write_amounts (self, "amounts", tally);
  end_object (self->out);
}

static void
write_sites (Page *self, gboolean of_objects, GprofTally *tally)
{
  const GprofHeapSite *site;

  for (guint32 i = 0;
       i < MAX_LISTED && (site = gprof_report_get_heap_site (self->report, of_objects, i)) != NULL; i++)
    write_site (self, site, tally);
}

void
gprof_page_write_heap (Page *self)
{
  GprofTally tally;

  /* There are no more nodes than stacks, and one for no stack. */
  gprof_tally_init (&tally, gprof_profile_get_stacks (self->profile)->length + (gsize) 1);
  PUT_ARRAY (self->out, "heaps", i, gprof_profile_get_n_heaps (self->profile))
    write_heap (self, i, &tally);
  put_printable (self, "heapText", self->is_comparison ? NULL : gprof_report_describe_heap (self->report));
  put_json (self->out, "sites", "[");
  if (!self->is_comparison)
    {
      write_sites (self, FALSE, &tally);
      write_sites (self, TRUE, &tally);
    }
  end_array (self->out);
  gprof_tally_clear (&tally);
}
