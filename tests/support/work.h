#pragma once

/* Work for test programs to be sampled in, measured by the thread's own clock. It needs only libc. */

#include <time.h>

/* A function that keeps its own frame and its own name. */
#if defined(__clang__)
#define WORK_FUNCTION __attribute__ ((noinline, disable_tail_calls, used))
#else
#define WORK_FUNCTION __attribute__ ((noipa, optimize ("no-optimize-sibling-calls"), used))
#endif

static inline double
work_clock_ms (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static inline double
work_cpu_ms (void)
{
  return work_clock_ms (CLOCK_THREAD_CPUTIME_ID);
}

/* Spends CPU time in the calling function, nearly all of it in user space. Returns how much it was. */
static inline __attribute__ ((always_inline)) double
work_burn_ms (double milliseconds)
{
  double start = work_cpu_ms (), now;

  while ((now = work_cpu_ms ()) < start + milliseconds)
    for (int i = 0; i < 200000; i++)
      __asm__ volatile("");
  return now - start;
}
