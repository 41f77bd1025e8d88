/* The list of the profiler's own threads. */

#include "gprof-own-threads.h"

#include <unistd.h>

#include "gprof-threads.h"

/* Enough for a thread for each capture that may wait, and the few others. */
static _Atomic int32_t tids[64];

static void
replace (int32_t old, int32_t new)
{
  for (unsigned i = 0; i < GPROF_LENGTH (tids); i++)
    if (atomic_compare_exchange_strong (&tids[i], &(int32_t){ old }, new))
      return;
}

void
gprof_own_threads_enter (void)
{
  replace (0, gettid ());
  gprof_threads_mark_self_as_own ();
}

void
gprof_own_threads_leave (void)
{
  /* Recording may have begun since. */
  gprof_threads_mark_self_as_own ();
  replace (gettid (), 0);
}

bool
gprof_own_threads_contain (int32_t tid)
{
  for (unsigned i = 0; i < GPROF_LENGTH (tids); i++)
    if (atomic_load (&tids[i]) == tid)
      return true;
  return false;
}

unsigned
gprof_own_threads_count (void)
{
  unsigned count = 0;

  for (unsigned i = 0; i < GPROF_LENGTH (tids); i++)
    count += gprof_load (&tids[i]) != 0;
  return count;
}

void
gprof_own_threads_forget (void)
{
  for (unsigned i = 0; i < GPROF_LENGTH (tids); i++)
    gprof_store (&tids[i], 0);
}
