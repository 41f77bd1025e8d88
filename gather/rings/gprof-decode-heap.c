/* Decodes the heap probe's tables. */

#include "gprof-decode-heap-private.h"

#include <glib/gi18n-lib.h>

#include "libgprof/probes/table/gprof-probe-table.h"

/* Objects of one type and stack that are this close in time share a row. */
#define OBJECT_TIME_STEP GPROF_MS
#define MAX_LEVEL 32
#define MAX_BYTES (G_GUINT64_CONSTANT (1) << 47)
#define MAX_TOTAL 1e18

typedef struct
{
  GprofDecoder *decoder;
  const GprofHeapCopy *copy;
  GprofArray stacks; /* by node */
  guint32 *path;
  guint64 interval;
  gint64 start;
  guint32 index;
} Job;

static guint32
find_stack (Job *job, guint32 node)
{
  const GprofHeapNode *nodes = job->copy->nodes.data;
  guint32 *stacks = job->stacks.data;
  guint depth = 0;

  if (node >= job->stacks.len)
    return GPROF_NONE;
  for (; node != 0 && stacks[node] == GPROF_NONE && depth < GPROF_MAX_FRAMES;
       node = nodes[node].parent < node ? nodes[node].parent : 0)
    job->path[depth++] = node;

  guint32 stack = stacks[node];
  while (depth > 0)
    {
      node = job->path[--depth];
      stack = stacks[node] = gprof_decode_push_frame (job->decoder, stack, nodes[node].frame);
    }
  return stack;
}

/* The tables are copied a moment after the time at which the profile ends. */
static gint64
get_time (const Job *job, const GprofHeapEntry *entry)
{
  return CLAMP (entry->time, job->start, job->decoder->until);
}

static guint64
round_bytes (double bytes)
{
  return bytes > 0 ? (guint64) (MIN (bytes, MAX_TOTAL) + 0.5) : 0;
}

static guint64
get_size (const GprofHeapEntry *block)
{
  return CLAMP (block->size, 1, MAX_BYTES);
}

static guint64
get_weight (const Job *job, const GprofHeapEntry *block)
{
  guint64 size = get_size (block);

  return round_bytes (size / gprof_heap_get_chance (size, job->interval << MIN (block->level, MAX_LEVEL)));
}

/* The allocator cannot be asked at every moment, so its answer counts only if little has changed since. */
static guint64
find_in_use (const Job *job)
{
  const GprofHeapHeader *header = &job->copy->header;
  double change = -(double) header->live_then;

  for (guint32 i = 0; i < job->copy->blocks.len; i++)
    change += get_weight (job, &gprof_array_index (&job->copy->blocks, GprofHeapEntry, i));
  return ABS (change) <= header->in_use / 20.0 ? MIN (header->in_use, MAX_BYTES) : 0;
}

static void
add_rows (Job *job)
{
  GprofDecoder *decoder = job->decoder;
  const GprofHeapCopy *copy = job->copy;

  for (guint32 i = 0; i < copy->blocks.len; i++)
    {
      const GprofHeapEntry *block = &gprof_array_index (&copy->blocks, GprofHeapEntry, i);

      gprof_builder_add_heap_block (
          decoder->builder, job->index,
          &(GprofHeapBlock){ get_time (job, block) - decoder->origin, block->address, get_size (block),
                             get_weight (job, block), find_stack (job, block->node), MAX (block->tid, 0) });
    }
  for (guint32 i = 0; i < copy->objects.len; i++)
    {
      const GprofHeapEntry *object = &gprof_array_index (&copy->objects, GprofHeapEntry, i);
      gint64 time = get_time (job, object);

      time -= (time - job->start) % OBJECT_TIME_STEP;
      gprof_builder_add_heap_objects (
          decoder->builder, job->index,
          &(GprofHeapObjects){ time - decoder->origin,
                               gprof_ring_copy_get_string (decoder->ring, object->type), 1,
                               find_stack (job, object->node) });
    }
  for (guint32 i = 1; i < copy->totals.len; i++)
    {
      const GprofHeapSum *sum = &gprof_array_index (&copy->totals, GprofHeapSum, i);

      if (sum->n_samples > 0)
        gprof_builder_add_heap_total (decoder->builder, job->index,
                                      &(GprofHeapTotal){ round_bytes (sum->bytes), round_bytes (sum->count),
                                                         MIN (sum->n_samples, MAX_BYTES),
                                                         find_stack (job, sum->node) });
    }
}

static void
add_note (const Job *job, gboolean applies, GprofNote note)
{
  note.process = job->decoder->process->index;
  if (applies)
    gprof_builder_add_note (job->decoder->builder, &note);
}

static void
add_notes (const Job *job)
{
  const GprofHeapHeader *header = &job->copy->header;

  add_note (job, job->copy->lacks_memory,
            (GprofNote){ GPROF_NOTE_WARNING, .key = "heap-no-memory",
                         N_ ("There was no memory for a copy of the live allocations and objects, so the "
                             "profile has none.") });
  add_note (job, header->n_cut_stacks > 0,
            (GprofNote){ GPROF_NOTE_LOST_DETAIL, .key = "heap-stacks-full",
                         N_ ("Different stacks of allocations filled their table. Later ones keep only their "
                             "leaf end, under [truncated]."),
                         header->n_cut_stacks });
  add_note (job, (header->flags & GPROF_HEAP_OTHER_ALLOCATOR) != 0,
            (GprofNote){ GPROF_NOTE_WARNING, .key = "heap-other-allocator",
                         N_ ("The allocator is not the C library’s. What is allocated through its own "
                             "functions, which may include C++’s operator new, is not sampled.") });
  add_note (
      job, (header->flags & GPROF_HEAP_MODULES_LEFT_OUT) != 0,
      (GprofNote){ GPROF_NOTE_WARNING, .key = "heap-libraries-left-out",
                   N_ ("Some libraries may use another allocator, and were left alone. Their allocations are "
                       "not sampled, and blocks that they free can seem to be live.") });
}

static gboolean
is_last_program (const GprofDecoder *self)
{
  GprofProfile *profile = gprof_builder_peek (self->builder);
  guint32 n_heaps = gprof_profile_get_n_heaps (profile);

  return self->until - self->origin >= gprof_profile_get_process (profile, self->process->index)->end &&
         (n_heaps == 0 || gprof_profile_get_heap (profile, n_heaps - 1)->process != self->process->index);
}

void
gprof_decode_heap (GprofDecoder *self)
{
  const GprofHeapCopy *copy = &self->ring->heap;
  const GprofHeapHeader *header = &copy->header;

  if (header->start_time == 0 || !is_last_program (self) ||
      self->ring->header.probes[GPROF_PROBE_HEAP] >> 16 != GPROF_PROBE_STATE_ON)
    return;

  g_autofree guint32 *path = g_new (guint32, GPROF_MAX_FRAMES);
  Job job = { self,
              copy,
              GPROF_ARRAY_INIT (guint32, gprof_builder_get_failed (self->builder)),
              path,
              CLAMP (header->interval, GPROF_MIN_HEAP_INTERVAL, GPROF_MAX_HEAP_INTERVAL),
              CLAMP (header->start_time, 0, self->until) };

  add_notes (&job);
  if (copy->lacks_memory || !gprof_array_fill (&job.stacks, copy->nodes.len, 0xff))
    return;
  job.index = gprof_builder_add_heap (
      self->builder, &(GprofHeap){ .process = self->process->index,
                                   .start = job.start - self->origin,
                                   .end = self->until - self->origin,
                                   .interval = job.interval,
                                   .last_interval = job.interval << MIN (header->level, MAX_LEVEL),
                                   .in_use = find_in_use (&job),
                                   .in_use_at_start = MIN (header->in_use_at_start, MAX_BYTES),
                                   .has_slices = (header->flags & GPROF_HEAP_HAS_SLICES) != 0,
                                   .has_objects = (header->flags & GPROF_HEAP_HAS_OBJECTS) != 0,
                                   .n_missed_objects = MIN (header->n_missed_objects, MAX_BYTES) });
  add_rows (&job);
  gprof_array_clear (&job.stacks);
}
