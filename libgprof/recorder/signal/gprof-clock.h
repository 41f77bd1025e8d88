#pragma once

/* The monotonic clock at a third of its cost: the CPU's counter, set against the real clock every
 * millisecond. */

#include "gprof-arch.h"

/* What gprof_read_clock() calls, and what a time namespace adds to the monotonic clock. */
extern __typeof__ (clock_gettime) *gprof_clock_gettime;
extern _Atomic int64_t gprof_monotonic_offset;

/* Has one user at a time. All zeros is a clock that is not calibrated yet. */
typedef struct
{
  uint64_t anchor_cycles;
  int64_t anchor_time;
  uint64_t valid_cycles;
  uint64_t scale; /* nanoseconds for 2^32 cycles */
} GprofFastClock;

/* Set only while the kernel keeps time with the same counter, which shows that all CPUs agree on it. */
extern _Atomic bool gprof_cycles_are_stable;

GPROF_RECORDER_API int64_t gprof_fast_clock_calibrate (GprofFastClock *self);

static inline int64_t
gprof_fast_clock_read (GprofFastClock *self)
{
  if (GPROF_LIKELY (self->valid_cycles != 0))
    {
      uint64_t cycles = gprof_arch_read_cycles () - self->anchor_cycles;

      if (GPROF_LIKELY (cycles < self->valid_cycles))
        return self->anchor_time + (int64_t) (cycles * self->scale >> 32);
    }
  return gprof_fast_clock_calibrate (self);
}
