/* Reads the heaps of a Gecko profile. */

#include <glib/gi18n-lib.h>

#include "gprof-reader-private.h"

/* More than any process can allocate, and little enough that no sum overflows. */
#define MAX_BYTES (G_GINT64_CONSTANT (1) << 60)

typedef struct
{
  GprofReader *reader;
  const GprofJsonValue *row;
  GprofHeap heap;
  guint32 index;
} HeapReader;

/* Adds it to SUM, which must stay within LIMIT. */
static guint64
read_amount (GprofJsonValue value, guint64 *sum, guint64 limit)
{
  guint64 amount = gprof_json_unsigned (value);

  if (amount > limit - *sum)
    gprof_json_fail (value, _ ("the heap is too large"));
  amount = gprof_json_ok (value.json) ? amount : 0;
  *sum += amount;
  return amount;
}

static void
read_blocks (HeapReader *self)
{
  g_auto (GprofJsonTable) table;
  guint64 sizes = 0, weights = 0;

  gprof_json_table_init (&table, gprof_json_member (self->row, "blocks"));
  const GprofJsonValue *time = gprof_json_table_add_column (&table, "time");
  const GprofJsonValue *address = gprof_json_table_add_column (&table, "address");
  const GprofJsonValue *size = gprof_json_table_add_column (&table, "size");
  const GprofJsonValue *weight = gprof_json_table_add_column (&table, "weight");
  const GprofJsonValue *stack = gprof_json_table_add_column (&table, "stack");
  const GprofJsonValue *tid = gprof_json_table_add_column (&table, "tid");
  while (gprof_json_table_next (&table))
    gprof_builder_add_heap_block (self->reader->builder, self->index,
                                  &(GprofHeapBlock){ gprof_read_time (*time), gprof_json_unsigned (*address),
                                                     read_amount (*size, &sizes, MAX_BYTES),
                                                     read_amount (*weight, &weights, MAX_BYTES),
                                                     gprof_read_mapped_or_none (*stack, self->reader->stacks),
                                                     gprof_json_integer (*tid, G_MININT32, G_MAXINT32) });
}

static void
read_totals (HeapReader *self)
{
  g_auto (GprofJsonTable) table;
  guint64 all_bytes = 0, all_counts = 0;

  gprof_json_table_init (&table, gprof_json_member (self->row, "totals"));
  const GprofJsonValue *bytes = gprof_json_table_add_column (&table, "bytes");
  const GprofJsonValue *count = gprof_json_table_add_column (&table, "count");
  const GprofJsonValue *samples = gprof_json_table_add_column (&table, "samples");
  const GprofJsonValue *stack = gprof_json_table_add_column (&table, "stack");
  while (gprof_json_table_next (&table))
    gprof_builder_add_heap_total (
        self->reader->builder, self->index,
        &(GprofHeapTotal){ read_amount (*bytes, &all_bytes, MAX_BYTES),
                           read_amount (*count, &all_counts, MAX_BYTES), gprof_json_unsigned (*samples),
                           gprof_read_mapped_or_none (*stack, self->reader->stacks) });
}

static void
read_objects (HeapReader *self)
{
  g_auto (GprofJsonTable) table;
  guint64 all_counts = 0;

  gprof_json_table_init (&table, gprof_json_member (self->row, "objects"));
  const GprofJsonValue *time = gprof_json_table_add_column (&table, "time");
  const GprofJsonValue *type = gprof_json_table_add_column (&table, "type");
  const GprofJsonValue *count = gprof_json_table_add_column (&table, "count");
  const GprofJsonValue *stack = gprof_json_table_add_column (&table, "stack");
  while (gprof_json_table_next (&table))
    gprof_builder_add_heap_objects (
        self->reader->builder, self->index,
        &(GprofHeapObjects){ gprof_read_time (*time), gprof_read_listed_text (*type, self->reader->strings),
                             read_amount (*count, &all_counts, G_MAXUINT32),
                             gprof_read_mapped_or_none (*stack, self->reader->stacks) });
}

static GprofHeap
read_heap (GprofReader *self, const GprofJsonValue *row)
{
  return (GprofHeap){
    .process = gprof_json_index (gprof_json_member (row, "process"), self->n_processes),
    .start = gprof_read_time (gprof_json_member (row, "start")),
    .end = gprof_read_time (gprof_json_member (row, "end")),
    .interval = gprof_json_integer (gprof_json_member (row, "interval"), 0, MAX_BYTES),
    .last_interval = gprof_json_integer (gprof_json_member (row, "lastInterval"), 0, MAX_BYTES),
    .in_use = gprof_json_unsigned (gprof_json_member (row, "inUse")),
    .in_use_at_start = gprof_json_unsigned (gprof_json_member (row, "inUseAtStart")),
    .has_slices = gprof_json_boolean (gprof_json_member (row, "hasSlices")),
    .has_objects = gprof_json_boolean (gprof_json_member (row, "hasObjects")),
    .n_missed_objects = gprof_json_unsigned (gprof_json_member (row, "missedObjects")),
    .is_selection = gprof_json_boolean (gprof_json_member (row, "isSelection")),
  };
}

void
gprof_read_heaps (GprofReader *self, const GprofJsonValue *own)
{
  if (gprof_json_member (own, "heaps").node == NULL)
    return;

  g_auto (GprofJsonCursor) cursor = gprof_json_cursor (own, "heaps");
  g_autofree guint8 *has_heap = g_new0 (guint8, self->n_processes);
  while (gprof_json_cursor_next (&cursor))
    {
      HeapReader reader = { self, &cursor.item, read_heap (self, &cursor.item) };

      if (reader.heap.end < reader.heap.start)
        gprof_json_fail (cursor.item, _ ("it ends before it starts"));
      if (gprof_json_ok (&self->json) && has_heap[reader.heap.process]++)
        gprof_json_fail (cursor.item, _ ("an earlier heap has the same process"));
      if (!gprof_json_ok (&self->json))
        return;
      reader.index = gprof_builder_add_heap (self->builder, &reader.heap);
      read_blocks (&reader);
      read_totals (&reader);
      read_objects (&reader);
    }
}
