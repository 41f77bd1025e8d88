#pragma once

/* A table of fixed size that forgets what was used longest ago. Any thread may use it, and none ever waits,
 * so a fork or a signal cannot find it locked. All zeros is an empty one. */

#include "signal/gprof-base.h"

#define GPROF_LRU_SETS 256
#define GPROF_LRU_WAYS 8
#define GPROF_LRU_VALUE_SIZE 256

typedef struct
{
  struct
  {
    _Alignas(64) _Atomic uint64_t keys[GPROF_LRU_WAYS];
    _Atomic uint32_t sequences[GPROF_LRU_WAYS]; /* odd while the value changes */
    _Atomic uint32_t last_uses[GPROF_LRU_WAYS];
  } sets[GPROF_LRU_SETS];
  /* By way first, so that a table with few entries touches few pages. */
  _Atomic uint64_t values[GPROF_LRU_WAYS][GPROF_LRU_SETS][GPROF_LRU_VALUE_SIZE / 8];
} GprofLru;

/* A key is never zero. SIZE is a multiple of 8, and may be 0 to ask only whether the key is there. */
bool gprof_lru_get (GprofLru *self, uint64_t key, void *value, size_t size);
/* Where two threads meet at one place, the second's entry is left out. */
void gprof_lru_put (GprofLru *self, uint64_t key, const void *value, size_t size);
void gprof_lru_remove (GprofLru *self, uint64_t key);
