/* A fast monotonic clock, from the CPU's counter. */

#include "gprof-clock.h"

#define SPAN GPROF_MS
#define MAX_CYCLES_FOR_A_READING 1000

_Atomic bool gprof_cycles_are_stable;
__typeof__ (clock_gettime) *gprof_clock_gettime = clock_gettime;
_Atomic int64_t gprof_monotonic_offset;

int64_t
gprof_read_clock (clockid_t clock)
{
  struct timespec now;

  return gprof_clock_gettime (clock, &now) == 0 ? now.tv_sec * GPROF_SECOND + now.tv_nsec : -1;
}

int64_t
gprof_now (void)
{
  return gprof_read_clock (CLOCK_MONOTONIC) - gprof_load (&gprof_monotonic_offset);
}

int64_t
gprof_fast_clock_calibrate (GprofFastClock *self)
{
  self->valid_cycles = 0;
  if (!gprof_load (&gprof_cycles_are_stable))
    return gprof_now ();

  uint64_t before = gprof_arch_read_cycles ();
  int64_t now = gprof_now ();
  int64_t elapsed = now - self->anchor_time;
  if (elapsed < SPAN / 2)
    return now;

  uint64_t reading = gprof_arch_read_cycles () - before;
  if (reading > MAX_CYCLES_FOR_A_READING)
    return now;

  /* Two rates in a row must agree, so that one taken across a suspend is never used. */
  uint64_t cycles = before + reading / 2;
  uint64_t scale =
      elapsed < GPROF_SECOND ? ((uint64_t) elapsed << 32) / ((cycles - self->anchor_cycles) | 1) : 0;
  bool agrees = scale != 0 && scale - self->scale + scale / 1024 < scale / 512;

  *self = (GprofFastClock){ cycles, now, agrees ? ((uint64_t) SPAN << 32) / scale : 0, scale };
  return now;
}
