#include "bare-tick.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD_NS 1000000
/* Neither the recorder's nor gperftools', whose handlers stay installed. */
#define BARE_SIGNAL SIGVTALRM

_Atomic guint64 bare_tick_count;

static int perf_fd = -1;
static timer_t timer;

static void
count_tick (int number)
{
  bare_tick_count++;
}

static gboolean
start_perf (guint64 period)
{
  struct perf_event_attr attributes = {
    PERF_TYPE_SOFTWARE, sizeof attributes,   PERF_COUNT_SW_TASK_CLOCK,
    { period },         .exclude_kernel = 1, .exclude_hv = 1,
  };

  perf_fd = syscall (SYS_perf_event_open, &attributes, 0, -1, -1, 0);
  return perf_fd >= 0 && fcntl (perf_fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid () }) == 0 &&
         fcntl (perf_fd, F_SETSIG, BARE_SIGNAL) == 0 && fcntl (perf_fd, F_SETFL, O_ASYNC) == 0;
}

static gboolean
start_timer (void)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = BARE_SIGNAL };

  event._sigev_un._tid = gettid ();
  return timer_create (CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 &&
         timer_settime (timer, 0, &(struct itimerspec){ { 0, PERIOD_NS }, { 0, PERIOD_NS } }, NULL) == 0;
}

gboolean
bare_tick_start (const char *tick)
{
  signal (BARE_SIGNAL, count_tick);
  return g_str_equal (tick, "perf") ? start_perf (PERIOD_NS) : start_timer ();
}

gboolean
bare_tick_start_sampling (guint64 period, void (*handler) (int number))
{
  signal (BARE_SIGNAL, handler);
  return start_perf (period);
}

void
bare_tick_stop (void)
{
  if (perf_fd >= 0)
    close (perf_fd);
  else
    timer_delete (timer);
  perf_fd = -1;
}
