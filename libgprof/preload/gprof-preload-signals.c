/* A thread that takes signals for itself is disarmed first, so that it does not get ticks among them. */

#include <sys/signalfd.h>

#include "gprof-preload.h"

GPROF_STAND_IN int
sigwait (const sigset_t *signals, int *number)
{
  gprof_recorder_yield_signals (signals);
  return GPROF_NEXT (sigwait) (signals, number);
}

GPROF_STAND_IN int
sigwaitinfo (const sigset_t *signals, siginfo_t *info)
{
  gprof_recorder_yield_signals (signals);
  return GPROF_NEXT (sigwaitinfo) (signals, info);
}

GPROF_STAND_IN int
sigtimedwait (const sigset_t *signals, siginfo_t *info, const struct timespec *timeout)
{
  gprof_recorder_yield_signals (signals);
  return GPROF_NEXT (sigtimedwait) (signals, info, timeout);
}

GPROF_STAND_IN int
signalfd (int fd, const sigset_t *signals, int flags)
{
  gprof_recorder_yield_signals (signals);
  return GPROF_NEXT (signalfd) (fd, signals, flags);
}
