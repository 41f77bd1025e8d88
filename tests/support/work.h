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

typedef struct
{
  double cpu_end;
  double wall_end;
} WorkBudget;

/* Reads the thread's clock seldom. Each reading lets the scheduler switch threads, and on a busy machine one
 * that reads it all the time may never be running when the kernel's tick looks at its timers. */
static inline int
work_has_budget (WorkBudget *budget)
{
  double now = work_clock_ms (CLOCK_MONOTONIC);

  if (now >= budget->wall_end)
    budget->wall_end = now + (budget->cpu_end - work_cpu_ms ());
  return now < budget->wall_end;
}

/* Repeats the statement that follows for this much CPU time. */
#define WORK_FOR_MS(milliseconds)                                                                            \
  for (WorkBudget budget = { work_cpu_ms () + (milliseconds), 0 }; work_has_budget (&budget);)

/* Spends CPU time in the calling function, nearly all of it in user space. Returns how much it was. */
static inline __attribute__ ((always_inline)) double
work_burn_ms (double milliseconds)
{
  double start = work_cpu_ms ();

  WORK_FOR_MS (milliseconds)
    for (int i = 0; i < 200000; i++)
      __asm__ volatile("");
  return work_cpu_ms () - start;
}
