/* Sums up a loop's dispatches by source and callback. The sums grow in the ring, where they outlive the
 * process, and every so often become markers, so that a selection has its own. */

#include "gprof-loop-sums.h"

#include <errno.h>

#include "gprof-events.h"

#define PERIOD (250 * GPROF_MS)
/* When the entry is full, only a longer dispatch is worth an early writing. */
#define LONGEST_OTHER GPROF_MS

static GPROF_THREAD_LOCAL uint32_t entry_index;

static GprofLoopEntry *
find_entry (const GprofThread *thread)
{
  GprofLoopEntry *entry = &gprof_ring->loops[entry_index];

  return gprof_load (&entry->thread) == gprof_load (&thread->serial) ? entry : NULL;
}

GprofLoopEntry *
gprof_loop_sums_get_entry (const GprofThread *thread)
{
  GprofLoopEntry *entry = find_entry (thread);

  for (uint32_t i = 0; entry == NULL && i < GPROF_MAX_LOOPS; i++)
    if (gprof_load (&gprof_ring->loops[i].thread) == 0 &&
        atomic_compare_exchange_strong (&gprof_ring->loops[i].thread, &(uint32_t){ 0 },
                                        gprof_load (&thread->serial)))
      {
        entry = &gprof_ring->loops[entry_index = i];
        atomic_fetch_or (&gprof_ring->header.used_loops, 1u << i);
      }
  return entry;
}

static __attribute__ ((noinline)) void
write_sums (GprofLoopEntry *entry)
{
  for (uint32_t i = 0; i < gprof_load (&entry->n_sums); i++)
    {
      const GprofDispatchSum *sum = &entry->sums[i];
      const GprofRawValue values[] = {
        { .text = sum->source }, { .text = "" }, { sum->count }, { sum->time }
      };

      gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_LOOP, GPROF_NAME_DISPATCHES,
                                         sum->start, sum->end, GPROF_SCHEMA_DISPATCHES, "ssid", values,
                                         .frame = sum->callback });
    }
  gprof_store (&entry->n_sums, 0);
  /* Never odd, so that no death leaves the entry unreadable. */
  atomic_fetch_add (&entry->sequence, 2);
}

static GprofRawFrame
describe_function (const GprofThread *thread, uintptr_t function)
{
  int saved_errno = errno;
  GprofLane *lane = function != 0 ? gprof_lane_acquire (gprof_writer, gprof_load (&thread->serial), 0) : NULL;

  if (lane == NULL)
    return 0;

  GprofWalk walk = { .cache = &lane->walk_cache };
  gprof_memory_init_own (&walk.memory);
  GprofRawFrame frame = gprof_walk_describe (&walk, function);
  gprof_lane_release (lane);
  errno = saved_errno;
  return frame;
}

static __attribute__ ((noinline)) GprofDispatchSum *
begin_sum (const GprofThread *thread, GprofLoopEntry *entry, const GprofTimedDispatch *dispatch, bool is_long)
{
  if (is_long && gprof_load (&entry->n_sums) >= GPROF_MAX_SUMS - 1)
    write_sums (entry);

  uint32_t count = gprof_load (&entry->n_sums);
  if (count >= GPROF_MAX_SUMS)
    return &entry->sums[GPROF_MAX_SUMS - 1];

  GprofDispatchSum *sum = &entry->sums[count];
  *sum = (GprofDispatchSum){ dispatch->start, .source = "[other sources]" };
  if (count < GPROF_MAX_SUMS - 1)
    {
      sum->address = gprof_load (&dispatch->callback);
      sum->callback = describe_function (thread, sum->address);
      gprof_sources_copy_name (gprof_load (&dispatch->source), sum->source);
    }
  gprof_release (&entry->n_sums, count + 1);
  return sum;
}

const GprofDispatchSum *
gprof_loop_sums_add (const GprofThread *thread, const GprofTimedDispatch *dispatch, int64_t own_time,
                     int64_t end)
{
  GprofLoopEntry *entry = gprof_loop_sums_get_entry (thread);
  uintptr_t address = gprof_load (&dispatch->callback);
  GprofDispatchSum *sum = NULL;

  if (entry == NULL)
    return NULL;
  /* Before the sum, so that a long dispatch shares its span with no earlier one. */
  if (GPROF_UNLIKELY (end - entry->sums[0].start > PERIOD))
    write_sums (entry);

  for (uint32_t i = 0; sum == NULL && i < gprof_load (&entry->n_sums); i++)
    if (entry->sums[i].address == address &&
        gprof_sources_has_name (gprof_load (&dispatch->source), entry->sums[i].source))
      sum = &entry->sums[i];
  sum = sum ?: begin_sum (thread, entry, dispatch, own_time > LONGEST_OTHER);
  sum->start = GPROF_MIN (sum->start, dispatch->start);
  sum->end = end;
  sum->time += own_time;
  sum->count++;
  return sum;
}

void
gprof_loop_sums_release (const GprofThread *thread)
{
  /* Reading an entry that nobody has used would make its page. */
  GprofLoopEntry *entry = gprof_load (&gprof_ring->header.used_loops) != 0 ? find_entry (thread) : NULL;

  if (entry == NULL)
    return;
  write_sums (entry);
  gprof_release (&entry->thread, 0);
}
