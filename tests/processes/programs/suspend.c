/* Preloaded, this makes the machine seem to have been suspended for an hour once the file “suspended” exists.
 */

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__ ((visibility ("default"))) int
clock_gettime (clockid_t clock, struct timespec *now)
{
  int result = syscall (SYS_clock_gettime, clock, now), saved_errno = errno;

  if (result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME) && access ("suspended", F_OK) == 0)
    now->tv_sec += 3600;
  errno = saved_errno;
  return result;
}
