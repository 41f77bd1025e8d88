#pragma once

/* The heap probe's live entries, their index by address, and the lock that all of its tables change under. */

#include <pthread.h>

#include "libgprof/recorder/signal/gprof-arch.h"
#include "libgprof/recorder/signal/gprof-heap-layout.h"

#define GPROF_HEAP_BLOCK_BUCKETS (1 << 15)
#define GPROF_HEAP_OBJECT_BUCKETS (1 << 17)
#define GPROF_HEAP_BUCKETS (GPROF_HEAP_BLOCK_BUCKETS + GPROF_HEAP_OBJECT_BUCKETS)
#define GPROF_HEAP_NODE_BUCKETS (1 << 17)
#define GPROF_HEAP_MAX_PENDING 128
#define GPROF_HEAP_MAX_CLASSES 8192
#define GPROF_HEAP_CLASS_BUCKETS 4096

/* Goes with the row of the same index in the ring's table. */
typedef struct
{
  _Atomic uint64_t key;
  _Atomic uint32_t next;
} GprofHeapLink;

/* Of a hash table of live addresses, which can be searched without the lock. */
typedef struct
{
  _Atomic uint32_t sequence; /* odd during a removal */
  uint32_t n_live;
  uint32_t first_free;
} GprofHeapSetState;

/* An object whose constructor may still be running. */
typedef struct
{
  uint32_t row;
  uintptr_t sp;
} GprofPendingObject;

/* In a block of SIZE bytes, an instance of this class begins at OFFSET. */
typedef struct
{
  uintptr_t class;
  uintptr_t type;
  uint32_t size;
  uint32_t offset;
  uint32_t next;
  GprofStringRef name;
} GprofKnownClass;

/* All zeros is an empty one. */
typedef struct
{
  GprofHeapSetState blocks, objects;
  double live_bytes;
  uint32_t n_pending;
  uint32_t n_classes;
  GprofPendingObject pending[GPROF_HEAP_MAX_PENDING];
  _Atomic uint32_t buckets[GPROF_HEAP_BUCKETS];
  uint32_t node_buckets[GPROF_HEAP_NODE_BUCKETS];
  uint32_t class_buckets[GPROF_HEAP_CLASS_BUCKETS];
  GprofKnownClass classes[GPROF_HEAP_MAX_CLASSES + 1];
  GprofHeapLink block_links[GPROF_MAX_HEAP_BLOCKS + 1];
  GprofHeapLink object_links[GPROF_MAX_HEAP_OBJECTS + 1];
  GprofHeapLink node_links[GPROF_MAX_HEAP_NODES + 1];
} GprofHeapIndex;

/* A forked child finds this zeroed, even after a bare clone: unlocked, closed and empty. */
typedef struct
{
  GprofHeapIndex index;
  char gap[65536]; /* so that the index can be dropped by whole pages */
  pthread_mutex_t mutex;
  GprofHeapTables *_Atomic tables; /* NULL while closed */
} GprofHeapState;

typedef enum
{
  GPROF_HEAP_BLOCKS,
  GPROF_HEAP_OBJECTS,
} GprofHeapSet;

/* Set before any hook is in place, and never changed. */
extern GprofHeapState *_Atomic gprof_heap;

/* Sets the above, unless there is no room. */
bool gprof_heap_map (void);
/* Begins with empty TABLES. */
void gprof_heap_open (GprofHeapTables *tables);
/* With the lock held. The tables then stay as they are. */
void gprof_heap_close (void);

static inline bool
gprof_heap_is_open (void)
{
  return gprof_acquire (&gprof_heap) != NULL && gprof_load (&gprof_load (&gprof_heap)->tables) != NULL;
}

static inline GprofHeapIndex *
gprof_heap_get_index (void)
{
  return &gprof_load (&gprof_heap)->index;
}

/* Returns NULL, with no unlock due, while closed, or if a signal handler has interrupted the lock's holder.
 */
GprofHeapTables *gprof_heap_lock (void);
GprofHeapTables *gprof_heap_try_lock (void);
void gprof_heap_unlock (void);

/* A bit for each bucket that is not empty. Every free reads one, and these few pages stay in the cache. A
 * forked child inherits its parent's, which only costs it some searches. */
extern _Atomic uint64_t gprof_heap_used_buckets[GPROF_HEAP_BUCKETS / 64];

/* Neighbouring blocks have neighbouring buckets. */
static inline uint32_t
gprof_heap_get_bucket (GprofHeapSet set, uintptr_t address)
{
  uintptr_t hash = (address >> 4) + (address >> 13) + (address >> 22);

  return set == GPROF_HEAP_BLOCKS ? hash % GPROF_HEAP_BLOCK_BUCKETS
                                  : GPROF_HEAP_BLOCK_BUCKETS + hash % GPROF_HEAP_OBJECT_BUCKETS;
}

static inline bool
gprof_heap_is_bucket_used (GprofHeapSet set, const void *block)
{
  uint32_t bucket = gprof_heap_get_bucket (set, (uintptr_t) block);

  return GPROF_UNLIKELY (gprof_load (&gprof_heap_used_buckets[bucket / 64]) >> bucket % 64 & 1);
}

/* Without the lock. False means that it has not; true is almost certain. */
bool gprof_heap_may_have (GprofHeapSet set, uintptr_t address);

/* The rest need the lock. Rows count from 1, and 0 is none. */
uint32_t gprof_heap_find (GprofHeapSet set, uintptr_t address);
/* Returns 0 when the table is full. */
uint32_t gprof_heap_add (GprofHeapTables *tables, GprofHeapSet set, const GprofHeapEntry *entry);
void gprof_heap_remove (GprofHeapTables *tables, GprofHeapSet set, uint32_t row);
