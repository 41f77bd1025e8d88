/* Takes the stack of an allocation, and keeps it in the heap probe's tree of stacks. */

#include "gprof-heap-stacks.h"

#include <unistd.h>

#include "libgprof/recorder/gprof-own-threads.h"
#include "libgprof/recorder/gprof-probes.h"
#include "libgprof/recorder/signal/gprof-thread.h"

#define MAX_YIELDS 20

static uint64_t
extend_key (uint64_t key, GprofRawFrame frame)
{
  return ((key << 23 | key >> 41) + frame + 1) * UINT64_C (0x9e3779b97f4a7c15);
}

static uint32_t *
get_bucket (uint64_t key)
{
  return &gprof_heap_get_index ()->node_buckets[(key >> 40) % GPROF_HEAP_NODE_BUCKETS];
}

/* A node's key is a hash of its whole stack, so a known stack takes one search. */
static uint32_t
find_node (uint64_t key)
{
  const GprofHeapLink *links = gprof_heap_get_index ()->node_links;
  uint32_t node = *get_bucket (key);

  while (node != 0 && gprof_load (&links[node].key) != key)
    node = gprof_load (&links[node].next);
  return node;
}

static uint32_t
add_node (GprofHeapTables *tables, uint64_t key, uint32_t parent, GprofRawFrame frame)
{
  uint32_t node = gprof_load (&tables->header.n_nodes) + 1;
  GprofHeapLink *link = &gprof_heap_get_index ()->node_links[node];

  gprof_store (&link->key, key);
  gprof_store (&link->next, *get_bucket (key));
  *get_bucket (key) = node;
  tables->nodes[node] = (GprofHeapNode){ frame, parent };
  gprof_release (&tables->header.n_nodes, node);
  return node;
}

static uint64_t
make_key (const GprofRawFrame *frames, uint32_t depth)
{
  uint64_t key = 0;

  while (depth > 0)
    key = extend_key (key, frames[--depth]);
  return key;
}

/* Returns 0 if the tree might pass LIMIT nodes. */
static uint32_t
add_stack (GprofHeapTables *tables, const GprofRawFrame *frames, uint32_t depth, uint64_t whole_key,
           uint32_t limit)
{
  uint32_t node = find_node (whole_key);

  if (node != 0 || gprof_load (&tables->header.n_nodes) + depth > limit)
    return node;
  for (uint64_t key = 0; depth > 0; depth--)
    {
      key = extend_key (key, frames[depth - 1]);
      node = find_node (key) ?: add_node (tables, key, node, frames[depth - 1]);
    }
  return node;
}

/* The tree only grows. As it fills, new stacks keep less, so that a leak that begins late still has a place.
 */
static uint32_t
keep_stack (GprofHeapTables *tables, GprofRawFrame *frames, uint32_t depth, uint64_t key)
{
  static const struct
  {
    uint32_t depth;
    uint32_t limit;
  } shorter[] = { { 16, GPROF_MAX_HEAP_NODES / 16 * 15 },
                  { 6, GPROF_MAX_HEAP_NODES - 1 },
                  { 0, GPROF_MAX_HEAP_NODES } };
  uint32_t node = add_stack (tables, frames, depth, key, GPROF_MAX_HEAP_NODES / 4 * 3);
  bool is_cut = false;

  for (unsigned i = 0; node == 0 && i < GPROF_LENGTH (shorter); i++)
    {
      if (depth > shorter[i].depth)
        {
          depth = shorter[i].depth + 1;
          frames[depth - 1] = GPROF_FRAME_TRUNCATED;
          is_cut = true;
        }
      node = add_stack (tables, frames, depth, make_key (frames, depth), shorter[i].limit);
    }
  if (is_cut)
    gprof_add (&tables->header.n_cut_stacks, 1);
  return node;
}

/* A probe's stand-in that waits for its block is between GLib's frames. */
static uint32_t
drop_own_frames (GprofWalk *walk, GprofRawFrame *frames, uint32_t depth)
{
  uint16_t own = gprof_walk_describe (walk, (uintptr_t) drop_own_frames);
  uint32_t n_kept = 0;

  for (uint32_t i = 0; i < depth; i++)
    {
      uint16_t code = frames[i];

      if ((code < GPROF_FRAME_MODULE ? (uint16_t) gprof_ring->returns[code] : code) != own ||
          own == GPROF_FRAME_ADDRESS)
        frames[n_kept++] = frames[i];
    }
  return n_kept;
}

/* Unlike a marker, this does not enter a new thread into the list, as its caller may hold any lock of libc's.
 */
GprofHeapTables *
gprof_heap_describe_and_lock (GprofHeapEntry *entry, const GprofRegisters *caller, bool skips_hooks)
{
  const GprofThread *thread = gprof_this_thread;

  if (!gprof_probe_is_active (GPROF_PROBE_HEAP) || !gprof_heap_is_open ())
    return NULL;
  entry->tid = thread != NULL ? gprof_load (&thread->tid) : gettid ();
  if (thread != NULL ? gprof_load (&thread->is_own) : gprof_own_threads_contain (entry->tid))
    return NULL;

  GprofLane *lane = gprof_lane_acquire (
      gprof_writer, thread != NULL ? gprof_load (&thread->serial) : (uint32_t) entry->tid, MAX_YIELDS);
  GprofRawFrame no_stack = GPROF_FRAME_BUSY, *frames = lane != NULL ? gprof_lane_get_stack (lane) : &no_stack;
  uint32_t depth = 1;

  entry->time = lane != NULL ? gprof_fast_clock_read (&lane->clock) : gprof_now ();
  if (lane != NULL)
    {
      GprofWalk walk = { *caller, .at_return = true, .cache = &lane->walk_cache,
                         .labels = thread != NULL ? &thread->labels : NULL };

      gprof_memory_init_own (&walk.memory);
      depth = gprof_walk (&walk, frames);
      if (skips_hooks)
        depth = drop_own_frames (&walk, frames, depth);
    }

  uint64_t key = make_key (frames, depth);
  GprofHeapTables *tables = gprof_heap_lock ();
  if (tables != NULL)
    entry->node = keep_stack (tables, frames, depth, key);
  if (lane != NULL)
    gprof_lane_release (lane);
  return tables;
}
