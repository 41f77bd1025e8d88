/* Built twice, with the same code at the same offsets but another name and another size of frame. */

#include "work.h"

double run (double milliseconds);

static __thread volatile int n_runs;

static WORK_FUNCTION double
SPIN (double milliseconds)
{
  volatile char frame[FRAME_SIZE];

  /* Or Clang would keep one byte of it, and the twins would have one build id. */
  __asm__ volatile("" : : "r"(frame) : "memory");
  frame[0] = (char) n_runs++;
  return work_burn_ms (milliseconds) + (frame[0] & 0);
}

WORK_FUNCTION double
run (double milliseconds)
{
  return SPIN (milliseconds);
}
