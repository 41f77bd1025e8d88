#include "gprof-gaps.h"

#include <sys/resource.h>

#include "gprof-loop.h"
#include "gprof-threads.h"

#define SHORTEST_GAP (20 * GPROF_MS)

static long
count_new_sleeps (GprofGapFinder *self)
{
  struct rusage usage = { 0 };
  long earlier = self->n_sleeps;

  getrusage (RUSAGE_THREAD, &usage);
  self->n_sleeps = usage.ru_nvcsw;
  return self->n_sleeps - earlier;
}

/* A turn of a loop rouses a dozing watcher, which was therefore due when that turn began. */
static int64_t
find_first_turn (int64_t since, int64_t due)
{
  GPROF_FOR_EACH_THREAD (thread)
    {
      int64_t start = gprof_load (&thread->loop.turn_start);

      if (start > since)
        due = GPROF_MIN (due, start);
    }

  /* After a stop, the loop may get the CPU first and end its turn. */
  int64_t ended = gprof_loop_peek_stall ();
  return ended > since ? GPROF_MIN (due, ended) : due;
}

GprofGap
gprof_gaps_begin_round (GprofGapFinder *self, int64_t now)
{
  GprofGap gap = { 0 };

  if (count_new_sleeps (self) > 1 && self->due != 0)
    gap = (GprofGap){ find_first_turn (self->round_start, self->due), now };
  self->round_start = now;
  /* This clock costs a visit to every thread, which is worth it only where a gap could pass for a stall. */
  self->process_cpu =
      gprof_load (&gprof_ring->header.has_loop) ? gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID) : 0;
  return gap.end - gap.start > SHORTEST_GAP ? gap : (GprofGap){ 0 };
}

GprofGap
gprof_gaps_begin_sleep (GprofGapFinder *self, int64_t duration)
{
  int64_t now = gprof_now (), length = now - self->round_start;

  self->due = now + duration;
  /* A round also sleeps while a busy thread holds the lock on the address space. */
  if (count_new_sleeps (self) > 0 && length > SHORTEST_GAP && self->process_cpu != 0 &&
      gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID) - self->process_cpu < length / 8)
    return (GprofGap){ self->round_start, now };
  return (GprofGap){ 0 };
}
