/* Finds the times in which the process was stopped. */

#include "gprof-gaps.h"

#include <unistd.h>

#include "gprof-loop.h"
#include "gprof-proc.h"
#include "gprof-threads.h"

#define SHORTEST_GAP (20 * GPROF_MS)
/* A page fault sleeps too: a minor one if the kernel is moving the page, a major one while it is read. */
#define LONGEST_MINOR_FAULT (250 * GPROF_MS)
#define LONGEST_MAJOR_FAULT (2 * GPROF_SECOND)
/* A round sleeps on locks of the kernel, which any process may hold. Few stops begin in one. */
#define SHORTEST_GAP_IN_ROUND (250 * GPROF_MS)
#define USUAL_LATENESS (100 * GPROF_US)

/* What has happened to the watcher from the last count until NOW. */
typedef struct
{
  int64_t now;
  long n_sleeps;
  int64_t shortest_gap;
} Count;

static Count
take_count (GprofGapFinder *self)
{
  struct rusage earlier = self->usage;
  int64_t now = gprof_now (), before;
  int n_tries = 0;

  /* A stop between the counters and the clock would have its sleep in one count and its time in another. */
  do
    {
      before = now;
      getrusage (RUSAGE_THREAD, &self->usage);
      now = gprof_now ();
    }
  while (now - before > SHORTEST_GAP && ++n_tries < 3);

  return (Count){ now, self->usage.ru_nvcsw - earlier.ru_nvcsw,
                  self->usage.ru_majflt != earlier.ru_majflt   ? LONGEST_MAJOR_FAULT
                  : self->usage.ru_minflt != earlier.ru_minflt ? LONGEST_MINOR_FAULT
                                                               : SHORTEST_GAP };
}

/* Returns how much of LATENESS was no wait for a CPU. Asking is slow, so it is left until that could matter.
 */
static int64_t
subtract_run_delay (GprofGapFinder *self, int64_t lateness, int64_t now)
{
  self->lateness += GPROF_MAX (lateness, 0);
  if (self->lateness < SHORTEST_GAP / 2)
    return lateness;

  int64_t growth = gprof_proc_read_run_delay (gettid ()) - self->run_delay;
  /* A wait during this very reading makes the next count late. */
  int64_t reading = gprof_now () - now;
  self->run_delay += GPROF_MAX (growth - reading, 0);
  self->lateness = 0;
  return lateness - GPROF_MAX (growth, 0);
}

/* A turn of a loop wakes the watcher from a long sleep, so it was therefore due when that turn began. */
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
gprof_gaps_begin_round (GprofGapFinder *self, int64_t *now)
{
  Count count = take_count (self);
  GprofGap gap = { self->due != 0 ? find_first_turn (self->round_start, self->due) : 0, count.now };
  int64_t asleep = subtract_run_delay (self, gap.end - gap.start, count.now);

  self->round_start = *now = count.now;
  /* This clock costs a visit to every thread, which is worth it only where a gap could pass for a stall. */
  self->process_cpu =
      gprof_load (&gprof_ring->header.has_loop) ? gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID) : 0;
  return count.n_sleeps > GPROF_MAX (self->n_parts, 1) && gap.start != 0 && asleep > count.shortest_gap
             ? gap
             : (GprofGap){ 0 };
}

GprofGap
gprof_gaps_begin_sleep (GprofGapFinder *self, int64_t duration)
{
  Count count = take_count (self);
  int64_t length = count.now - self->round_start, asleep = subtract_run_delay (self, length, count.now);

  self->due = count.now + duration;
  self->n_parts = 0;
  /* A round also sleeps while a busy thread holds the lock on the address space. */
  if (count.n_sleeps > 0 && asleep > GPROF_MAX (count.shortest_gap, SHORTEST_GAP_IN_ROUND) &&
      self->process_cpu != 0 && gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID) - self->process_cpu < length / 8)
    return (GprofGap){ self->round_start, count.now, length - asleep };
  return (GprofGap){ 0 };
}

void
gprof_gaps_begin_part (GprofGapFinder *self, int64_t now, int64_t due)
{
  self->round_start = now;
  self->due = due;
  self->n_parts++;
}

bool
gprof_gaps_end_part (GprofGapFinder *self, int64_t now)
{
  int64_t lateness = now - self->due;

  if (lateness > SHORTEST_GAP || now - find_first_turn (self->round_start, now) > 2 * SHORTEST_GAP)
    return true;
  /* One that the application has ended was late too, by an unknown time. */
  subtract_run_delay (self, GPROF_MAX (lateness, USUAL_LATENESS), now);
  return false;
}
