/* Puts the watcher to sleep. */

#include "gprof-sleep.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "signal/gprof-handler.h"

static _Atomic uint32_t is_interrupted;

void
gprof_sleep_interrupt (void)
{
  atomic_store (&is_interrupted, 1);
  syscall (SYS_futex, &is_interrupted, FUTEX_WAKE_PRIVATE, 1);
  gprof_wake_watcher_now ();
}

bool
gprof_sleep_is_interrupted (void)
{
  return atomic_load (&is_interrupted);
}

void
gprof_sleep_take_interruption (void)
{
  atomic_store (&is_interrupted, 0);
}

void
gprof_sleep (int64_t duration)
{
  struct timespec timeout = gprof_timespec (duration);

  syscall (SYS_futex, &is_interrupted, FUTEX_WAIT_PRIVATE, 0, &timeout);
}

bool
gprof_sleep_until_woken (int64_t duration, bool (*has_turned) (void))
{
  struct timespec timeout = gprof_timespec (duration);

  atomic_store (&gprof_sampling.watcher_is_asleep, 1);
  if (has_turned ())
    gprof_store (&gprof_sampling.watcher_is_asleep, 0);
  else if (!gprof_sleep_is_interrupted ())
    syscall (SYS_futex, &gprof_sampling.watcher_is_asleep, FUTEX_WAIT_PRIVATE, 1, &timeout);
  return !atomic_exchange (&gprof_sampling.watcher_is_asleep, 0);
}
