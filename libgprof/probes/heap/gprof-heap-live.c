/* The heap probe's live entries, their index by address, and its lock. */

#include "gprof-heap-live.h"

#include <sys/mman.h>

#include "libgprof/recorder/gprof-usage.h"

/* A search without the lock can be led in a circle by rows that are reused meanwhile. */
#define LONGEST_SEARCH 64

GprofHeapState *_Atomic gprof_heap;
_Atomic uint64_t gprof_heap_used_buckets[GPROF_HEAP_BUCKETS / 64];

static GPROF_THREAD_LOCAL volatile bool holds_mutex;

static GprofHeapState *
map_state (void)
{
  size_t size = sizeof (GprofHeapState);
  void *memory =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  if (memory == MAP_FAILED)
    return NULL;
  if (madvise (memory, size, MADV_WIPEONFORK) != 0)
    {
      munmap (memory, size);
      return NULL;
    }
  madvise (memory, size, MADV_NOHUGEPAGE);
  gprof_usage_set_heap_index (memory, size);
  return memory;
}

bool
gprof_heap_map (void)
{
  if (gprof_heap == NULL)
    gprof_heap = map_state ();
  return gprof_heap != NULL;
}

void
gprof_heap_open (GprofHeapTables *tables)
{
  gprof_release (&gprof_heap->tables, tables);
}

void
gprof_heap_close (void)
{
  GprofHeapIndex *index = gprof_heap_get_index ();

  gprof_store (&gprof_heap->tables, NULL);
  for (size_t i = 0; i < GPROF_LENGTH (gprof_heap_used_buckets); i++)
    gprof_store (&gprof_heap_used_buckets[i], 0);
  /* That fails if the host has locked its memory. */
  if (madvise (index, sizeof *index, MADV_DONTNEED) != 0)
    memset (index, 0, sizeof *index);
}

static GprofHeapTables *
lock_with (int (*lock) (pthread_mutex_t *mutex))
{
  if (!gprof_heap_is_open () || holds_mutex)
    return NULL;

  holds_mutex = true;
  if (lock (&gprof_heap->mutex) != 0)
    {
      holds_mutex = false;
      return NULL;
    }

  GprofHeapTables *tables = gprof_acquire (&gprof_heap->tables);
  if (tables == NULL)
    gprof_heap_unlock ();
  return tables;
}

GprofHeapTables *
gprof_heap_lock (void)
{
  return lock_with (pthread_mutex_lock);
}

GprofHeapTables *
gprof_heap_try_lock (void)
{
  return lock_with (pthread_mutex_trylock);
}

void
gprof_heap_unlock (void)
{
  pthread_mutex_unlock (&gprof_heap->mutex);
  holds_mutex = false;
}

static GprofHeapSetState *
get_state (GprofHeapSet set)
{
  return set == GPROF_HEAP_BLOCKS ? &gprof_heap_get_index ()->blocks : &gprof_heap_get_index ()->objects;
}

static GprofHeapLink *
get_links (GprofHeapSet set)
{
  return set == GPROF_HEAP_BLOCKS ? gprof_heap_get_index ()->block_links
                                  : gprof_heap_get_index ()->object_links;
}

static _Atomic uint32_t *
get_bucket (GprofHeapSet set, uintptr_t address)
{
  return &gprof_heap_get_index ()->buckets[gprof_heap_get_bucket (set, address)];
}

static void
update_bit (GprofHeapSet set, uintptr_t address)
{
  uint32_t bucket = gprof_heap_get_bucket (set, address);
  _Atomic uint64_t *word = &gprof_heap_used_buckets[bucket / 64];
  uint64_t bit = UINT64_C (1) << bucket % 64;

  gprof_store (word, gprof_load (get_bucket (set, address)) != 0 ? gprof_load (word) | bit
                                                                 : gprof_load (word) & ~bit);
}

static GprofHeapEntry *
get_entry (GprofHeapTables *tables, GprofHeapSet set, uint32_t row)
{
  return set == GPROF_HEAP_BLOCKS ? &tables->blocks[row] : &tables->objects[row];
}

bool
gprof_heap_may_have (GprofHeapSet set, uintptr_t address)
{
  const GprofHeapLink *links = get_links (set);
  uint32_t sequence = gprof_acquire (&get_state (set)->sequence);
  uint32_t row = gprof_acquire (get_bucket (set, address));

  for (unsigned n = 0; row != 0; row = gprof_acquire (&links[row].next))
    if (gprof_acquire (&links[row].key) == address || ++n == LONGEST_SEARCH)
      return true;
  return sequence % 2 != 0 || gprof_acquire (&get_state (set)->sequence) != sequence;
}

/* What points at the row that has ADDRESS, or else at none. */
static _Atomic uint32_t *
find_pointer (GprofHeapSet set, uintptr_t address)
{
  GprofHeapLink *links = get_links (set);
  _Atomic uint32_t *pointer = get_bucket (set, address);

  while (gprof_load (pointer) != 0 && gprof_load (&links[gprof_load (pointer)].key) != address)
    pointer = &links[gprof_load (pointer)].next;
  return pointer;
}

uint32_t
gprof_heap_find (GprofHeapSet set, uintptr_t address)
{
  return gprof_load (find_pointer (set, address));
}

/* There is one writer, so this needs no locked instruction. */
static void
advance (_Atomic uint32_t *sequence)
{
  gprof_release (sequence, gprof_load (sequence) + 1);
}

uint32_t
gprof_heap_add (GprofHeapTables *tables, GprofHeapSet set, const GprofHeapEntry *entry)
{
  _Atomic uint32_t *n_rows = set == GPROF_HEAP_BLOCKS ? &tables->header.n_blocks : &tables->header.n_objects;
  _Atomic uint32_t *bucket = get_bucket (set, entry->address);
  GprofHeapSetState *state = get_state (set);
  uint32_t row = state->first_free ?: gprof_load (n_rows) + 1;

  if (row > (set == GPROF_HEAP_BLOCKS ? GPROF_MAX_HEAP_BLOCKS : GPROF_MAX_HEAP_OBJECTS))
    return 0;

  GprofHeapLink *link = &get_links (set)[row];
  state->first_free = gprof_load (&link->next);
  state->n_live++;
  gprof_release (&link->key, entry->address);
  gprof_release (&link->next, gprof_load (bucket));
  gprof_release (bucket, row);
  update_bit (set, entry->address);

  GprofHeapEntry *shared = get_entry (tables, set, row);
  size_t start = offsetof (GprofHeapEntry, node);
  memcpy ((char *) shared + start, (const char *) entry + start, sizeof *entry - start);
  advance (&shared->sequence);
  if (row > gprof_load (n_rows))
    gprof_release (n_rows, row);
  return row;
}

void
gprof_heap_remove (GprofHeapTables *tables, GprofHeapSet set, uint32_t row)
{
  GprofHeapSetState *state = get_state (set);
  GprofHeapLink *link = &get_links (set)[row];

  advance (&get_entry (tables, set, row)->sequence);
  advance (&state->sequence);
  gprof_release (find_pointer (set, gprof_load (&link->key)), gprof_load (&link->next));
  update_bit (set, gprof_load (&link->key));
  gprof_release (&link->key, 0);
  gprof_release (&link->next, state->first_free);
  advance (&state->sequence);
  state->first_free = row;
  state->n_live--;
}
