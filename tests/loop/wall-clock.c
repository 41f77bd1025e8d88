#include "wall-clock.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

_Atomic long wall_clock_offset;

int
clock_gettime (clockid_t clock, struct timespec *now)
{
  int result = syscall (SYS_clock_gettime, clock, now);

  if (result == 0 && clock == CLOCK_REALTIME)
    now->tv_sec += wall_clock_offset;
  return result;
}

int
gettimeofday (struct timeval *now, void *zone)
{
  int result = syscall (SYS_gettimeofday, now, zone);

  now->tv_sec += wall_clock_offset;
  return result;
}
