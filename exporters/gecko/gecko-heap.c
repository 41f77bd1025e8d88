/* Heaps: as the viewer's native allocations, and whole in our own key. */

#include "gecko.h"
#include "gprof-heap-facts.h"

typedef struct
{
  gint64 time;
  gint64 weight; /* below zero for a release */
  guint64 address;
  guint32 stack;
  gint32 tid;
} Event;

/* What was freed comes first, as a pair of events for each stack. Where it was freed is not known. */
static Event
get_event (Gecko *self, guint32 heap, GArray *freed, guint32 index)
{
  if (index < 2 * freed->len)
    {
      const GprofHeapBlock *block = &g_array_index (freed, GprofHeapBlock, index / 2);
      gboolean is_release = index % 2 == 1;

      return (Event){ self->info->start, is_release ? -(gint64) block->weight : (gint64) block->weight,
                      GPROF_FREED_ADDRESS, is_release ? GPROF_NONE : block->stack };
    }

  const GprofHeapBlock *block = gprof_profile_get_heap_block (self->profile, heap, index - 2 * freed->len);
  return (Event){ gprof_clamp_to_profile (self->info, block->time), block->weight, block->address,
                  block->stack, block->tid };
}

static void
put_allocations (Gecko *self, guint32 heap)
{
  GprofWriter *out = self->out;
  g_autoptr (GArray) freed = gprof_heap_list_freed (self->profile, heap);
  guint32 length = 2 * freed->len + gprof_profile_get_heap (self->profile, heap)->n_blocks;

  put_json (out, "nativeAllocations", "{\"weightType\":\"bytes\"");
  PUT_ARRAY (out, "time", i, length)
    put_time (out, NULL, get_event (self, heap, freed, i).time);
  PUT_ARRAY (out, "weight", i, length)
    put_integer (out, NULL, get_event (self, heap, freed, i).weight);
  PUT_ARRAY (out, "stack", i, length)
    put_index (out, NULL, get_event (self, heap, freed, i).stack);
  PUT_ARRAY (out, "memoryAddress", i, length)
    put_unsigned (out, NULL, get_event (self, heap, freed, i).address);
  PUT_ARRAY (out, "threadId", i, length)
    put_integer (out, NULL, get_event (self, heap, freed, i).tid);
  end_table (out, length);
}

/* The viewer matches releases within one thread's table, so the main thread has those of all. */
void
gecko_put_allocations (Gecko *self, guint32 thread)
{
  for (guint32 i = 0; i < gprof_profile_get_n_heaps (self->profile); i++)
    if (self->processes[gprof_profile_get_heap (self->profile, i)->process].main_thread == thread)
      put_allocations (self, i);
}

static void
put_blocks (GprofWriter *out, GprofProfile *profile, guint32 heap, guint32 length)
{
  put_json (out, "blocks", "{");
  PUT_ARRAY (out, "time", i, length)
    put_time (out, NULL, gprof_profile_get_heap_block (profile, heap, i)->time);
  PUT_ARRAY (out, "address", i, length)
    put_unsigned (out, NULL, gprof_profile_get_heap_block (profile, heap, i)->address);
  PUT_ARRAY (out, "size", i, length)
    put_unsigned (out, NULL, gprof_profile_get_heap_block (profile, heap, i)->size);
  PUT_ARRAY (out, "weight", i, length)
    put_unsigned (out, NULL, gprof_profile_get_heap_block (profile, heap, i)->weight);
  PUT_ARRAY (out, "stack", i, length)
    put_index (out, NULL, gprof_profile_get_heap_block (profile, heap, i)->stack);
  PUT_ARRAY (out, "tid", i, length)
    put_integer (out, NULL, gprof_profile_get_heap_block (profile, heap, i)->tid);
  end_table (out, length);
}

static void
put_totals (GprofWriter *out, GprofProfile *profile, guint32 heap, guint32 length)
{
  put_json (out, "totals", "{");
  PUT_ARRAY (out, "bytes", i, length)
    put_unsigned (out, NULL, gprof_profile_get_heap_total (profile, heap, i)->bytes);
  PUT_ARRAY (out, "count", i, length)
    put_unsigned (out, NULL, gprof_profile_get_heap_total (profile, heap, i)->count);
  PUT_ARRAY (out, "samples", i, length)
    put_unsigned (out, NULL, gprof_profile_get_heap_total (profile, heap, i)->n_samples);
  PUT_ARRAY (out, "stack", i, length)
    put_index (out, NULL, gprof_profile_get_heap_total (profile, heap, i)->stack);
  end_table (out, length);
}

static void
put_objects (GprofWriter *out, GprofProfile *profile, guint32 heap, guint32 length, GeckoStrings *strings)
{
  put_json (out, "objects", "{");
  PUT_ARRAY (out, "time", i, length)
    put_time (out, NULL, gprof_profile_get_heap_objects (profile, heap, i)->time);
  PUT_ARRAY (out, "type", i, length)
    put_index (out, NULL,
               gecko_strings_add (strings, gprof_profile_get_heap_objects (profile, heap, i)->type_name));
  PUT_ARRAY (out, "count", i, length)
    put_integer (out, NULL, gprof_profile_get_heap_objects (profile, heap, i)->count);
  PUT_ARRAY (out, "stack", i, length)
    put_index (out, NULL, gprof_profile_get_heap_objects (profile, heap, i)->stack);
  end_table (out, length);
}

void
gecko_put_heaps (Gecko *self, GeckoStrings *strings)
{
  GprofWriter *out = self->out;

  if (gprof_profile_get_n_heaps (self->profile) == 0)
    return;

  PUT_ARRAY (out, "heaps", i, gprof_profile_get_n_heaps (self->profile))
    {
      const GprofHeap *heap = gprof_profile_get_heap (self->profile, i);

      put_json (out, NULL, "{");
      put_index (out, "process", heap->process);
      put_time (out, "start", heap->start);
      put_time (out, "end", heap->end);
      put_unsigned (out, "interval", heap->interval);
      put_unsigned (out, "lastInterval", heap->last_interval);
      put_unsigned (out, "inUse", heap->in_use);
      put_unsigned (out, "inUseAtStart", heap->in_use_at_start);
      put_boolean (out, "hasSlices", heap->has_slices);
      put_boolean (out, "hasObjects", heap->has_objects);
      put_unsigned (out, "missedObjects", heap->n_missed_objects);
      put_boolean (out, "isSelection", heap->is_selection);
      put_blocks (out, self->profile, i, heap->n_blocks);
      put_totals (out, self->profile, i, heap->n_totals);
      put_objects (out, self->profile, i, heap->n_objects, strings);
      end_object (out);
    }
}
