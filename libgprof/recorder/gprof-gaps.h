#pragma once

/* Finds the times in which the process was stopped, of which it is never told. The watcher comes out of one
 * late, and with one more sleep than it asked for; the time that it waited for a CPU does not count. For the
 * watcher alone. */

#include <sys/resource.h>

#include "signal/gprof-base.h"

/* All zeros for none. */
typedef struct
{
  int64_t start;
  int64_t end;
  int64_t own_delay; /* how much of it the watcher waited for a CPU, where that is known */
} GprofGap;

/* Begins as all zeros. */
typedef struct
{
  int64_t round_start;
  int64_t process_cpu;
  int64_t due;
  int64_t run_delay; /* the kernel's count when it was last read, */
  int64_t lateness;  /* and the most that it can have grown by since */
  long n_parts;      /* of the last sleep, if it had several */
  struct rusage usage;
} GprofGapFinder;

/* The watcher calls these in turn. Each returns the gap in what has just ended; the first also tells the
 * time. */
GprofGap gprof_gaps_begin_round (GprofGapFinder *self, int64_t *now);
GprofGap gprof_gaps_begin_sleep (GprofGapFinder *self, int64_t duration);

/* For a sleep in parts, with next to no work between them. If one ends so late that there may be a gap, the
 * second returns true, and a round must begin. */
void gprof_gaps_begin_part (GprofGapFinder *self, int64_t now, int64_t due);
bool gprof_gaps_end_part (GprofGapFinder *self, int64_t now);
