/* The signal handler, which turns a tick into a sample. */

#include "gprof-handler.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In kernel ticks: how much CPU time may wait for a tick in a system call to claim it. */
#define MAX_UNCLAIMED_TICKS 12
#define POSITION_PERIOD (3 * GPROF_MS)

GprofSampling gprof_sampling;

/* The CPU time that a tick stands for. */
typedef struct
{
  int64_t here;
  int64_t unseen;
} Share;

void
gprof_wake_watcher_now (void)
{
  if (atomic_exchange (&gprof_sampling.watcher_is_asleep, 0))
    syscall (SYS_futex, &gprof_sampling.watcher_is_asleep, FUTEX_WAKE_PRIVATE, 1);
}

void
gprof_set_timer (GprofThread *thread, uint64_t random)
{
  int64_t interval = gprof_load (&gprof_sampling.interval),
          kernel_tick = gprof_load (&gprof_sampling.kernel_tick);
  int timer = gprof_load (&thread->timer);

  /* The kernel looks at these timers on its own tick. Either take each of those, or vary which. */
  int64_t delay = interval > kernel_tick && gprof_load (&thread->perf_page) == NULL
                      ? interval / 2 + (int64_t) ((random * UINT64_C (0x9e3779b97f4a7c15) >> 20) % interval)
                      : GPROF_MIN (interval, kernel_tick / 4);
  if (timer != 0)
    syscall (SYS_timer_settime, timer - 1, 0, &(struct itimerspec){ .it_value = gprof_timespec (delay) },
             NULL);
}

static int64_t
whole_intervals (int64_t time)
{
  int64_t interval = gprof_load (&gprof_sampling.interval);

  return time < interval ? 0 : time - time % interval;
}

static Share
weigh_perf_tick (GprofAccount *account)
{
  int64_t credit = gprof_load (&account->credit) + gprof_load (&gprof_sampling.perf_period);
  Share share = { whole_intervals (credit), 0 };

  gprof_store (&account->credit, credit - share.here);
  return share;
}

static int64_t
exchange_for_step (_Atomic int64_t *last, int64_t value)
{
  return value - atomic_exchange_explicit (last, value, memory_order_relaxed);
}

static int64_t
read_unaccounted (const GprofAccount *account)
{
  return gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_EXACT)) - gprof_load (&account->accounted);
}

/* Some hypervisors take the CPU and let the thread's clock run on. One tick then comes for all that time. It
 * was not spent in system calls: without sleeping, those cannot avoid the kernel's own tick for so long. */
static __attribute__ ((noinline)) int64_t
weigh_clock_jump (GprofAccount *account)
{
  int64_t interval = gprof_load (&gprof_sampling.interval),
          kernel_tick = gprof_load (&gprof_sampling.kernel_tick);
  int64_t unaccounted = read_unaccounted (account);
  int64_t step = exchange_for_step (&account->unclaimed, unaccounted), growth = GPROF_MIN (step, unaccounted);
  struct rusage usage;

  if (syscall (SYS_getrusage, RUSAGE_THREAD, &usage) != 0 ||
      exchange_for_step (&account->n_sleeps, usage.ru_nvcsw) != 0 || growth <= kernel_tick + interval ||
      growth > MAX_UNCLAIMED_TICKS * kernel_tick + 2 * interval)
    return 0;

  /* The kernel's ticks go on while our signal is blocked. */
  int64_t ticked = gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_TICKS)) -
                   gprof_load (&account->user) - gprof_load (&account->system);
  int64_t jump = ticked <= 2 * kernel_tick ? whole_intervals (growth - interval / 2) : 0;

  gprof_store (&account->unclaimed, unaccounted - jump);
  return jump;
}

static Share
weigh_timer_tick (GprofAccount *account, bool beside_perf, int64_t jump)
{
  int64_t interval = gprof_load (&gprof_sampling.interval),
          kernel_tick = gprof_load (&gprof_sampling.kernel_tick);
  int64_t unaccounted = read_unaccounted (account) - jump;
  int64_t user = gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_USER_TICKS));
  int64_t system = gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_TICKS)) - user;
  int64_t system_step = exchange_for_step (&account->system, system);
  int64_t longest_step = 2 * (kernel_tick + interval);
  Share share = { 0, 0 };

  /* User time that passed without a tick was spent with our signal blocked, and not where we are now. */
  if (exchange_for_step (&account->user, user) > longest_step)
    share.unseen = whole_intervals (unaccounted - interval);
  /* A thread that is never on the CPU at the kernel's tick gathers more time than one stack should get. */
  else if (!beside_perf && unaccounted - system_step > MAX_UNCLAIMED_TICKS * kernel_tick + 2 * interval)
    share.unseen = whole_intervals (unaccounted - system_step - longest_step);
  unaccounted -= share.unseen;

  if (!beside_perf)
    {
      share.here = whole_intervals (unaccounted);
      return share;
    }

  /* perf drops the ticks that fall in the kernel. Their time goes to the timer ticks that also fell there. */
  share.here = whole_intervals (
      GPROF_MIN (unaccounted - interval / 2, system_step > 0 ? 4 * system_step + interval : 0));
  int64_t unclaimed = unaccounted - share.here;
  int64_t given_up = unclaimed > MAX_UNCLAIMED_TICKS * kernel_tick + 2 * interval
                         ? whole_intervals (unclaimed - interval)
                         : 0;
  share.unseen += given_up;
  gprof_store (&account->unclaimed, unclaimed - given_up);

  /* perf's clock also runs while a hypervisor has the CPU. */
  if (unaccounted < -2 * interval)
    gprof_store (&account->credit, unaccounted + interval);
  return share;
}

static Share
weigh_tick (GprofThread *thread, bool from_timer, int64_t now)
{
  GprofAccount *account = &thread->account;
  bool has_perf = gprof_load (&thread->perf_page) != NULL;
  bool is_late = exchange_for_step (&account->last_tick, now) >
                 gprof_load (&gprof_sampling.kernel_tick) + gprof_load (&gprof_sampling.interval);
  /* Timer ticks alone are weighed by the clock, jumps and all. */
  int64_t jump = has_perf && is_late ? weigh_clock_jump (account) : 0;
  Share share = from_timer ? weigh_timer_tick (account, has_perf, jump) : weigh_perf_tick (account);

  share.here += jump;
  return share;
}

static void
note_cost (GprofTickCost *cost, uint64_t elapsed)
{
  uint64_t count = gprof_load (&cost->count);

  gprof_store (&cost->count, count + 1);
  gprof_store (&cost->total, gprof_load (&cost->total) + elapsed);
  gprof_store (&cost->min, count == 0 ? elapsed : GPROF_MIN (gprof_load (&cost->min), elapsed));
  gprof_store (&cost->max, GPROF_MAX (gprof_load (&cost->max), elapsed));
}

static __attribute__ ((noinline)) uint32_t
walk_interrupted (GprofThread *thread, GprofLane *lane, const ucontext_t *context)
{
  GprofWalk walk = {
    .registers = gprof_arch_get_registers (context),
    .context = (uintptr_t) context,
    .in_handler = true,
    .cache = &lane->walk_cache,
    .labels = &thread->labels,
  };

  gprof_walk_cache_prefetch (walk.cache);
  gprof_memory_init_own (&walk.memory);

  uint32_t depth = gprof_walk (&walk, gprof_lane_get_stack (lane));
  gprof_walk_count_loss (gprof_lane_get_stack (lane), depth);
  return depth;
}

/* The watcher cannot walk the stack of a thread that is running. */
static __attribute__ ((noinline)) void
publish_position (GprofLoopState *loop, GprofLane *lane, const ucontext_t *context, int64_t now)
{
  GprofWalk walk = {
    .registers = gprof_arch_get_registers (context),
    .context = (uintptr_t) context,
    .in_handler = true,
    .cache = &lane->walk_cache,
  };

  gprof_memory_init_own (&walk.memory);
  gprof_store (&loop->position, gprof_dispatcher_find (&walk).bits);
  gprof_release (&loop->position_time, now);
}

static void
take_sample (GprofThread *thread, bool from_timer, const ucontext_t *context)
{
  GprofAccount *account = &thread->account;
  GprofRawSample sample = { .time = gprof_now (), .turn_start = gprof_load (&thread->loop.turn_start) };

  gprof_store (&account->n_ticks, gprof_load (&account->n_ticks) + 1);
  gprof_wake_watcher ();
  if (from_timer)
    gprof_set_timer (thread, sample.time);

  Share share = weigh_tick (thread, from_timer, sample.time);
  if (gprof_load (&gprof_sampling.n_holds) > 0)
    share = (Share){ 0, share.here + share.unseen };
  else if (share.unseen > 0)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_MISSED_TICKS,
                           share.unseen / gprof_load (&gprof_sampling.interval), 0);
  gprof_add (&account->accounted, share.here + share.unseen);

  GprofLane *lane = gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), 0);
  if (lane == NULL)
    return;

  if (share.unseen > 0)
    {
      sample.activity = GPROF_ACTIVITY_UNSAMPLED;
      sample.duration = share.unseen;
      gprof_thread_write_sample (thread, lane, &sample);
    }
  if (share.here > 0)
    {
      sample.activity = GPROF_ACTIVITY_RUNNING;
      sample.duration = share.here;
      sample.depth = walk_interrupted (thread, lane, context);
      gprof_thread_write_sample (thread, lane, &sample);
      gprof_store (&account->has_sample, true);
    }
  if (gprof_load (&thread->loop.wants_position) &&
      sample.time - gprof_load (&thread->loop.position_time) > POSITION_PERIOD)
    publish_position (&thread->loop, lane, context, sample.time);
  note_cost (&gprof_ring->tick_costs[lane - gprof_writer->lanes], gprof_now () - sample.time);
  gprof_lane_release (lane);
}

/* The host's handler runs with the mask that it asked for; with ours, one that jumps away would leave signals
 * blocked.
 */
static __attribute__ ((noinline)) void
pass_on (int number, siginfo_t *info, ucontext_t *context)
{
  const struct sigaction *action = &gprof_sampling.earlier_action;
  uint64_t mask = 0, wanted, ours;

  if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN)
    return;

  if (context != NULL)
    memcpy (&mask, &context->uc_sigmask, sizeof mask);
  memcpy (&wanted, &action->sa_mask, sizeof wanted);
  mask |= wanted | ((action->sa_flags & SA_NODEFER) == 0 ? UINT64_C (1) << (GPROF_SIGNAL - 1) : 0);
  syscall (SYS_rt_sigprocmask, SIG_SETMASK, &mask, &ours, sizeof mask);
  if ((action->sa_flags & SA_SIGINFO) != 0)
    action->sa_sigaction (number, info, context);
  else
    action->sa_handler (number);
  syscall (SYS_rt_sigprocmask, SIG_SETMASK, &ours, NULL, sizeof ours);
}

void
gprof_handle_signal (int number, siginfo_t *info, void *context)
{
  /* A host that took the signal and passes it on to us may give no more than the number. */
  int code = info != NULL && context != NULL ? info->si_code : SI_USER;
  GprofThread *thread = gprof_this_thread ?: gprof_thread_find (gettid ());
  bool from_timer = code == SI_TIMER && info->si_value.sival_int == GPROF_TIMER_COOKIE;
  bool from_perf = code == POLL_IN && thread != NULL && info->si_fd + 1 == gprof_load (&thread->perf_fd);

  if (!from_timer && !from_perf)
    pass_on (number, info, context);
  else if (thread != NULL && gprof_acquire (&gprof_sampling.enabled) && !gprof_load (&thread->is_settled))
    {
      int saved_errno = errno;

      gprof_this_thread = thread;
      take_sample (thread, from_timer, context);
      errno = saved_errno;
    }
}
