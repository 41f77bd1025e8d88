#pragma once

/* Samples allocations: each byte has the same chance, and a block is sampled if any of its bytes is. */

#include "gprof-heap-live.h"

typedef struct
{
  uint64_t left;     /* a block of this size or more is the next sample */
  uint64_t interval; /* the mean that LEFT was drawn with */
  uint64_t random;
} GprofHeapCountdown;

extern GPROF_THREAD_LOCAL GprofHeapCountdown gprof_heap_countdown;
extern _Atomic uint64_t gprof_heap_interval;
/* Nothing is sampled before every module has its hooks, or it might seem to leak. */
extern _Atomic bool gprof_heap_sees_frees;

/* Whether an allocation can go ahead unseen. If not, it must go to gprof_heap_note_block(). */
static inline bool
gprof_heap_skips (size_t size)
{
  GprofHeapCountdown *countdown = &gprof_heap_countdown;

  if (GPROF_UNLIKELY (size >= countdown->left || countdown->interval != gprof_load (&gprof_heap_interval)))
    return false;
  countdown->left -= size;
  return true;
}

void gprof_heap_set_interval (uint64_t interval);

/* BLOCK may be NULL. Both keep errno. */
void gprof_heap_note_block (void *block, size_t size, const GprofRegisters *caller);
/* Before the block is freed, as another thread may get its address at once. */
void gprof_heap_forget_block (void *block);
