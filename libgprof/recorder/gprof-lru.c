/* A table of fixed size that forgets what was used longest ago. */

#include "gprof-lru.h"

#include <string.h>

#define NO_WAY GPROF_LRU_WAYS

static unsigned
find_set (uint64_t key)
{
  return (key * UINT64_C (0x9e3779b97f4a7c15) >> 40) % GPROF_LRU_SETS;
}

static unsigned
find_way (const GprofLru *self, unsigned set, uint64_t key)
{
  unsigned way = 0;

  while (way < NO_WAY && gprof_load (&self->sets[set].keys[way]) != key)
    way++;
  return way;
}

static void
touch (GprofLru *self, unsigned set, unsigned way)
{
  uint32_t latest = 0;

  for (unsigned i = 0; i < GPROF_LRU_WAYS; i++)
    latest = GPROF_MAX (latest, gprof_load (&self->sets[set].last_uses[i]));
  if (latest == 0 || gprof_load (&self->sets[set].last_uses[way]) != latest)
    gprof_store (&self->sets[set].last_uses[way], latest + 1);
  /* Before the count wraps, all become equally old. */
  for (unsigned i = 0; latest >= INT32_MAX && i < GPROF_LRU_WAYS; i++)
    gprof_store (&self->sets[set].last_uses[i], 1 + (i == way));
}

bool
gprof_lru_get (GprofLru *self, uint64_t key, void *value, size_t size)
{
  unsigned set = find_set (key), way = find_way (self, set, key);

  if (way == NO_WAY)
    return false;

  uint32_t sequence = gprof_acquire (&self->sets[set].sequences[way]);
  for (size_t i = 0; i < size; i += 8)
    memcpy ((char *) value + i, &(uint64_t){ gprof_acquire (&self->values[way][set][i / 8]) }, 8);
  touch (self, set, way);
  return sequence % 2 == 0 && gprof_acquire (&self->sets[set].keys[way]) == key &&
         gprof_load (&self->sets[set].sequences[way]) == sequence;
}

static unsigned
find_oldest (const GprofLru *self, unsigned set)
{
  unsigned oldest = 0;

  for (unsigned way = 1; way < GPROF_LRU_WAYS; way++)
    if (gprof_load (&self->sets[set].last_uses[way]) < gprof_load (&self->sets[set].last_uses[oldest]))
      oldest = way;
  return oldest;
}

void
gprof_lru_put (GprofLru *self, uint64_t key, const void *value, size_t size)
{
  unsigned set = find_set (key), way = find_way (self, set, key);

  if (way == NO_WAY)
    way = find_oldest (self, set);

  uint32_t sequence = gprof_load (&self->sets[set].sequences[way]) & ~1u;
  if (!atomic_compare_exchange_strong (&self->sets[set].sequences[way], &sequence, sequence + 1))
    return;
  touch (self, set, way);
  gprof_release (&self->sets[set].keys[way], key);
  for (size_t i = 0; i < size; i += 8)
    {
      uint64_t word;

      memcpy (&word, (const char *) value + i, 8);
      gprof_release (&self->values[way][set][i / 8], word);
    }
  gprof_release (&self->sets[set].sequences[way], sequence + 2);
}

void
gprof_lru_remove (GprofLru *self, uint64_t key)
{
  unsigned set = find_set (key), way = find_way (self, set, key);

  if (way != NO_WAY && atomic_compare_exchange_strong (&self->sets[set].keys[way], &key, 0))
    gprof_store (&self->sets[set].last_uses[way], 0);
}
