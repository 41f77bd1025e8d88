#pragma once

/* The heap probe's tables, which follow the chunks in the ring's file if that probe is on. Nothing in them is
 * recycled with the chunks. Any change here needs a new GPROF_RING_VERSION. */

#include "gprof-records.h"

#define GPROF_MAX_HEAP_BLOCKS (1 << 16)
#define GPROF_MAX_HEAP_OBJECTS (1 << 20)
#define GPROF_MAX_HEAP_NODES (1 << 19)

typedef enum
{
  GPROF_HEAP_HAS_OBJECTS = 1 << 0,
  GPROF_HEAP_HAS_SLICES = 1 << 1,
  GPROF_HEAP_OTHER_ALLOCATOR = 1 << 2, /* not glibc's */
  GPROF_HEAP_MODULES_LEFT_OUT = 1 << 3,
} GprofHeapFlags;

typedef struct
{
  _Atomic int64_t start_time; /* zero if the probe has not begun */
  _Atomic uint64_t interval;
  _Atomic uint32_t level; /* how often the interval has been doubled since */
  _Atomic uint32_t flags;

  /* What the allocator last said was in use, and our estimate of the live blocks at that time. */
  _Atomic uint64_t in_use;
  _Atomic uint64_t live_then;
  _Atomic uint64_t in_use_at_start;

  _Atomic uint64_t n_missed_objects;
  _Atomic uint64_t n_cut_stacks;

  /* How many rows have ever been used. Rows count from 1 in each table. */
  _Atomic uint32_t n_blocks;
  _Atomic uint32_t n_objects;
  _Atomic uint32_t n_nodes;
  _Atomic uint32_t n_totals;
} GprofHeapHeader;

/* A sampled block, or an object. */
typedef struct
{
  _Atomic uint32_t sequence; /* odd while it lives */
  uint32_t node;
  uint64_t address;
  uint64_t size;
  int64_t time;
  int32_t tid;
  _Atomic GprofStringRef type; /* an object's, once it is known */
  _Atomic uint8_t level;       /* at which a block counts as sampled */
} GprofHeapEntry;

/* A stack, as its leaf and the stack of its caller. */
typedef struct
{
  GprofRawFrame frame;
  uint32_t parent; /* lower than its own index */
  uint32_t total;
} GprofHeapNode;

/* Estimates of all that one stack has allocated. */
typedef struct
{
  double bytes;
  double count;
  uint64_t n_samples;
  uint32_t node;
} GprofHeapSum;

typedef struct
{
  GprofHeapHeader header;
  GprofHeapEntry blocks[GPROF_MAX_HEAP_BLOCKS + 1];
  GprofHeapEntry objects[GPROF_MAX_HEAP_OBJECTS + 1];
  GprofHeapNode nodes[GPROF_MAX_HEAP_NODES + 1];
  GprofHeapSum totals[GPROF_MAX_HEAP_NODES + 1];
} GprofHeapTables;

#define GPROF_HEAP_TABLES_SIZE ((sizeof (GprofHeapTables) + 0xffff) & ~(size_t) 0xffff)

/* The chance that a block is sampled, 1 − e^(−size / interval). The recorder has no libm. */
static inline double
gprof_heap_get_chance (uint64_t size, double interval)
{
  double x = size / interval;
  unsigned n_halvings = 0;

  if (x > 40)
    return 1;
  for (; x > 1.0 / 64; n_halvings++)
    x /= 2;

  double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4 * (1 - x / 5))));
  for (; n_halvings > 0; n_halvings--)
    chance *= 2 - chance;
  return chance;
}
