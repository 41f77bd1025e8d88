/* The two tick sources: perf events and CPU-clock timers. */

#include "gprof-ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-proc.h"
#include "signal/gprof-handler.h"

/* Each is locked memory, of which the host may need its share. */
#define MAX_PERF_PAGES 64
/* Each timer takes a place in the user's queue of signals, which the host's own timers and real-time signals
 * need too. We take one in this many of those that others have left. */
#define QUEUE_SHARE 8
/* With more places than this left, what others use is read only now and then. */
#define AMPLE_QUEUE 1024

static GprofTickSource requested;
static bool uses_perf;
static unsigned n_perf_pages;
static _Atomic uint64_t n_timers;
static _Atomic uint64_t queue_used_by_others;

/* A filter may kill the process instead of refusing the call. */
static bool
may_try_perf (void)
{
  return requested == GPROF_TICK_PERF || prctl (PR_GET_SECCOMP) == 0;
}

/* The event lives on in its mapped page, so sampling holds no descriptor that the host could close. Without
 * THREAD it never ticks. */
static void *
open_perf_event (int32_t tid, GprofThread *thread)
{
  struct perf_event_attr attributes = {
    .size = sizeof attributes,
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_TASK_CLOCK,
    .sample_period = gprof_load (&gprof_sampling.perf_period),
    .disabled = thread == NULL,
    .exclude_kernel = true,
    .exclude_hv = true,
  };
  int fd = syscall (SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  void *page = MAP_FAILED;

  if (fd < 0)
    return NULL;
  if (thread != NULL)
    gprof_store (&thread->perf_fd, fd + 1);
  if (fcntl (fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid }) == 0 &&
      fcntl (fd, F_SETSIG, GPROF_SIGNAL) == 0 && fcntl (fd, F_SETFL, O_ASYNC) == 0)
    page = mmap (NULL, getpagesize (), PROT_READ, MAP_SHARED, fd, 0);
  gprof_proc_close (fd);
  return page != MAP_FAILED ? page : NULL;
}

/* Returns the kernel's id plus one, or 0. */
static int
create_timer (int32_t tid)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = GPROF_SIGNAL,
                            .sigev_value.sival_int = GPROF_TIMER_COOKIE };
  int timer;

  event._sigev_un._tid = tid;
  return syscall (SYS_timer_create, gprof_thread_clock (tid, GPROF_CPU_CLOCK_EXACT), &event, &timer) == 0
             ? timer + 1
             : 0;
}

void
gprof_ticks_measure_queue (void)
{
  char status[4096];

  gprof_proc_read_status (gettid (), status, sizeof status);

  uint64_t used = gprof_proc_find_number (status, "\nSigQ:", 10), ours = gprof_load (&n_timers);
  gprof_store (&queue_used_by_others, used - GPROF_MIN (used, ours));
}

static uint64_t
get_room_in_queue (void)
{
  struct rlimit limit = { RLIM_INFINITY };
  uint64_t used = gprof_load (&queue_used_by_others);

  getrlimit (RLIMIT_SIGPENDING, &limit);
  return limit.rlim_cur - GPROF_MIN (limit.rlim_cur, used);
}

bool
gprof_ticks_are_scarce (void)
{
  return get_room_in_queue () < AMPLE_QUEUE;
}

static bool
may_take_timer (bool is_main)
{
  if (gprof_ticks_are_scarce ())
    gprof_ticks_measure_queue ();
  return (is_main ? 0 : gprof_load (&n_timers)) < get_room_in_queue () / QUEUE_SHARE;
}

static bool
perf_works (void)
{
  void *page = open_perf_event (gettid (), NULL);

  return page != NULL && munmap (page, getpagesize ()) == 0;
}

static bool
timers_work (void)
{
  int timer = create_timer (gettid ());

  return timer != 0 && syscall (SYS_timer_delete, timer - 1) == 0;
}

static bool
is_handler (const struct sigaction *action)
{
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* *REPLACED is what was there at the last moment. */
static bool
install_handler (const struct sigaction *earlier, struct sigaction *replaced)
{
  /* Ticks interrupt no call, so whether calls are restarted is for the host's own handler to say. */
  int restart = is_handler (earlier) ? earlier->sa_flags & SA_RESTART : SA_RESTART;
  struct sigaction action = { .sa_sigaction = gprof_handle_signal,
                              .sa_flags = SA_SIGINFO | SA_ONSTACK | restart };

  /* glibc's own signals too: a thread that was cancelled inside the handler would keep its lane for ever. */
  memset (&action.sa_mask, 0xff, sizeof action.sa_mask);
  gprof_sampling.earlier_action = *earlier;
  return sigaction (GPROF_SIGNAL, &action, replaced) == 0;
}

bool
gprof_ticks_keep_handler (void)
{
  struct sigaction current, replaced;

  if (sigaction (GPROF_SIGNAL, NULL, &current) != 0)
    return true;

  /* A host that saves our handler and puts it back with signal() drops its flags. */
  bool is_ours = current.sa_sigaction == gprof_handle_signal;
  if (is_ours ? (current.sa_flags & SA_SIGINFO) != 0 : is_handler (&current))
    return is_ours;
  if (!install_handler (is_ours ? &gprof_sampling.earlier_action : &current, &replaced))
    return false;
  if (!is_handler (&replaced) || replaced.sa_sigaction == gprof_handle_signal)
    return true;

  /* The host has installed one of its own since we looked. */
  sigaction (GPROF_SIGNAL, &replaced, NULL);
  return false;
}

GprofFailure
gprof_ticks_set_up (const GprofSettings *settings, GprofTickSource *source)
{
  static bool has_installed;
  struct timespec resolution = { 0, 4 * GPROF_MS };
  struct sigaction current;

  clock_getres (CLOCK_MONOTONIC_COARSE, &resolution);
  gprof_store (&gprof_sampling.kernel_tick, resolution.tv_nsec);
  gprof_store (&gprof_sampling.interval, settings->interval);
  /* A little off the interval, so that the ticks drift through work that repeats in step with it. */
  gprof_store (&gprof_sampling.perf_period, settings->interval - settings->interval / 77);

  gprof_ticks_measure_queue ();
  requested = settings->tick;
  bool timers_suffice = settings->interval >= 2 * resolution.tv_nsec && timers_work ();
  uses_perf = (requested == GPROF_TICK_PERF || (requested == GPROF_TICK_AUTO && !timers_suffice)) &&
              may_try_perf () && perf_works ();
  if (requested == GPROF_TICK_PERF && !uses_perf)
    return (GprofFailure){
      GPROF_MESSAGE ("The kernel refuses perf ticks; choose the tick source auto or timer"), errno
    };
  if (!uses_perf && !timers_work ())
    return (GprofFailure){ GPROF_MESSAGE ("The kernel refuses CPU timers"), errno };
  *source = uses_perf ? GPROF_TICK_PERF : GPROF_TICK_TIMER;

  /* Only the first time do we go in front of a host's handler. A later one may pass signals on to ours, and
   * the two would call each other without end. */
  if (!has_installed && (sigaction (GPROF_SIGNAL, NULL, &current) != 0 || !install_handler (&current, NULL)))
    return (GprofFailure){ GPROF_MESSAGE ("Cannot handle SIGURG"), errno };
  has_installed = true;
  return GPROF_SUCCESS;
}

GprofUnsampledReason
gprof_ticks_arm (GprofThread *thread)
{
  int32_t tid = gprof_load (&thread->tid);
  int64_t user = gprof_read_clock (gprof_thread_clock (tid, GPROF_CPU_CLOCK_USER_TICKS));

  gprof_store (&thread->account.user, user);
  gprof_store (&thread->account.system,
               gprof_read_clock (gprof_thread_clock (tid, GPROF_CPU_CLOCK_TICKS)) - user);
  gprof_store (&thread->account.credit, gprof_load (&gprof_sampling.interval) / 2);

  /* Others may have taken its place while it was disarmed, and it matters most. */
  bool is_main = tid == getpid ();
  void *page = uses_perf && (is_main || n_perf_pages < MAX_PERF_PAGES) && may_try_perf ()
                   ? open_perf_event (tid, thread)
                   : NULL;
  n_perf_pages += page != NULL;
  gprof_store (&thread->perf_page, page);

  bool is_allowed = may_take_timer (is_main);
  int timer = is_allowed ? create_timer (tid) : 0;
  n_timers += timer != 0;
  gprof_store (&thread->timer, timer);
  gprof_set_timer (thread, gprof_now ());
  if (!is_allowed)
    gprof_ring_warn (GPROF_WARNING_FEW_TIMERS);
  return gprof_ticks_is_armed (thread) ? GPROF_UNSAMPLED_NOT
         : is_allowed                  ? GPROF_UNSAMPLED_NO_TIMER
                                       : GPROF_UNSAMPLED_FEW_TIMERS;
}

void
gprof_ticks_disarm (GprofThread *thread)
{
  int timer = atomic_exchange (&thread->timer, 0);
  void *page = atomic_exchange (&thread->perf_page, NULL);

  if (timer != 0)
    {
      syscall (SYS_timer_delete, timer - 1);
      n_timers--;
    }
  if (page != NULL)
    {
      munmap (page, getpagesize ());
      n_perf_pages--;
    }
}

void
gprof_ticks_reset_timer (GprofThread *thread)
{
  int timer = gprof_load (&thread->timer);
  struct itimerspec left;

  if (timer != 0 && syscall (SYS_timer_gettime, timer - 1, &left) == 0 && left.it_value.tv_sec == 0 &&
      left.it_value.tv_nsec == 0)
    gprof_set_timer (thread, gprof_now ());
}

int64_t
gprof_ticks_get_spacing (const GprofThread *thread)
{
  int64_t interval = gprof_load (&gprof_sampling.interval);

  return gprof_load (&thread->perf_page) != NULL ? interval
                                                 : interval + gprof_load (&gprof_sampling.kernel_tick);
}

void
gprof_ticks_keep_perf_ready (bool keeps)
{
  static GPROF_THREAD_LOCAL void *page;

  if (page != NULL)
    munmap (page, getpagesize ());
  page = keeps && uses_perf && may_try_perf () ? open_perf_event (gettid (), NULL) : NULL;
}

void
gprof_ticks_forget (void)
{
  n_perf_pages = 0;
  gprof_store (&n_timers, 0);
}
