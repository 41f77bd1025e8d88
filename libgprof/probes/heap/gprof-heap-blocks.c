/* Samples allocations, and thins the samples when their table is full. */

#include "gprof-heap-blocks.h"

#include <errno.h>

#include "gprof-heap-stacks.h"

#define LN_2 0.6931471805599453
#define RANDOM_BITS 53

GPROF_THREAD_LOCAL GprofHeapCountdown gprof_heap_countdown;
_Atomic uint64_t gprof_heap_interval;
_Atomic bool gprof_heap_sees_frees;

/* From 1 to 2^53. This is SplitMix64. */
static uint64_t
draw_number (void)
{
  uint64_t value = gprof_heap_countdown.random += UINT64_C (0x9e3779b97f4a7c15);

  value = (value ^ value >> 30) * UINT64_C (0xbf58476d1ce4e5b9);
  value = (value ^ value >> 27) * UINT64_C (0x94d049bb133111eb);
  return ((value ^ value >> 31) >> (64 - RANDOM_BITS)) + 1;
}

/* Exponential with a mean of 1: minus the logarithm of a uniform number, by the series of artanh. */
static double
draw_exponential (void)
{
  uint64_t number = draw_number ();
  int exponent = 63 - __builtin_clzll (number);
  double mantissa = (double) number / (UINT64_C (1) << exponent), z = (mantissa - 1) / (mantissa + 1),
         sum = 0;

  for (int i = 21; i > 0; i -= 2)
    sum = sum * z * z + 1.0 / i;
  return GPROF_MAX ((RANDOM_BITS - exponent) * LN_2 - 2 * z * sum, 0);
}

static bool
draw_boolean (double chance)
{
  return draw_number () <= chance * (UINT64_C (1) << RANDOM_BITS);
}

static void
restart_countdown (GprofHeapCountdown *countdown)
{
  countdown->left = (uint64_t) (draw_exponential () * countdown->interval) + 1;
}

void
gprof_heap_set_interval (uint64_t interval)
{
  gprof_store (&gprof_heap_interval, interval);
  /* This thread may be a forked child's, and would repeat its parent's random numbers. */
  gprof_heap_countdown.interval = 0;
}

static double
get_chance (const GprofHeapTables *tables, uint64_t size, unsigned level)
{
  return gprof_heap_get_chance (size, gprof_load (&tables->header.interval) << level);
}

static double
get_weight (const GprofHeapTables *tables, const GprofHeapEntry *block)
{
  return block->size / get_chance (tables, block->size, gprof_load (&block->level));
}

static void
remove_block (GprofHeapTables *tables, uint32_t row)
{
  gprof_heap_get_index ()->live_bytes -= get_weight (tables, &tables->blocks[row]);
  gprof_heap_remove (tables, GPROF_HEAP_BLOCKS, row);
}

/* Doubles the interval, and leaves each block with the chance that it would have had then. */
static void
thin (GprofHeapTables *tables)
{
  unsigned level = gprof_add (&tables->header.level, 1) + 1;
  GprofHeapIndex *index = gprof_heap_get_index ();

  gprof_store (&gprof_heap_interval, gprof_load (&tables->header.interval) << level);
  index->live_bytes = 0;
  for (uint32_t row = 1; row <= GPROF_MAX_HEAP_BLOCKS; row++)
    {
      GprofHeapEntry *block = &tables->blocks[row];

      if (gprof_load (&block->sequence) % 2 == 0)
        continue;

      /* Its chance so far was this × (2 − this). */
      double chance = get_chance (tables, block->size, level);
      if (!draw_boolean (1 / (2 - chance)))
        {
          gprof_heap_remove (tables, GPROF_HEAP_BLOCKS, row);
          continue;
        }
      gprof_store (&block->level, level);
      index->live_bytes += block->size / chance;
    }
}

static void
add_to_total (GprofHeapTables *tables, const GprofHeapEntry *block, double chance)
{
  uint32_t *row = &tables->nodes[block->node].total;

  if (*row == 0)
    {
      *row = gprof_load (&tables->header.n_totals) + 1;
      tables->totals[*row].node = block->node;
      gprof_release (&tables->header.n_totals, *row);
    }
  tables->totals[*row].bytes += block->size / chance;
  tables->totals[*row].count += 1 / chance;
  tables->totals[*row].n_samples++;
}

/* BLOCK has been sampled with this CHANCE, which may be that of an earlier level. */
static void
add_block (GprofHeapTables *tables, GprofHeapEntry *block, double chance)
{
  GprofHeapIndex *index = gprof_heap_get_index ();
  uint32_t unseen_free = gprof_heap_find (GPROF_HEAP_BLOCKS, block->address);

  if (unseen_free != 0)
    remove_block (tables, unseen_free);
  add_to_total (tables, block, chance);
  if (index->blocks.n_live == GPROF_MAX_HEAP_BLOCKS)
    while (index->blocks.n_live > GPROF_MAX_HEAP_BLOCKS / 4 * 3)
      thin (tables);

  block->level = gprof_load (&tables->header.level);
  double present_chance = get_chance (tables, block->size, block->level);
  if (!draw_boolean (present_chance / chance))
    return;
  gprof_heap_add (tables, GPROF_HEAP_BLOCKS, block);
  index->live_bytes += block->size / present_chance;
}

void
gprof_heap_note_block (void *block, size_t size, const GprofRegisters *caller)
{
  GprofHeapCountdown *countdown = &gprof_heap_countdown;
  uint64_t interval = gprof_load (&gprof_heap_interval);
  int saved_errno = errno;

  if (countdown->interval != interval)
    {
      countdown->random ^= gprof_now () ^ (uintptr_t) countdown << 16;
      countdown->interval = interval;
      restart_countdown (countdown);
    }
  if (size < countdown->left)
    countdown->left -= size;
  else
    {
      GprofHeapEntry entry = { .address = (uintptr_t) block, .size = size };
      GprofHeapTables *tables = block != NULL && gprof_acquire (&gprof_heap_sees_frees)
                                    ? gprof_heap_describe_and_lock (&entry, caller, true)
                                    : NULL;

      if (tables != NULL)
        {
          add_block (tables, &entry, gprof_heap_get_chance (size, interval));
          gprof_heap_unlock ();
        }
      restart_countdown (countdown);
    }
  errno = saved_errno;
}

void
gprof_heap_forget_block (void *block)
{
  GprofHeapTables *tables =
      gprof_heap_may_have (GPROF_HEAP_BLOCKS, (uintptr_t) block) ? gprof_heap_lock () : NULL;

  if (tables == NULL)
    return;

  uint32_t row = gprof_heap_find (GPROF_HEAP_BLOCKS, (uintptr_t) block);
  if (row != 0)
    remove_block (tables, row);
  gprof_heap_unlock ();
}
