/* The signal handler, which turns a tick into a sample. */

#include "gprof-handler.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-tick-weight.h"

#define POSITION_PERIOD (3 * GPROF_MS)

GprofSampling gprof_sampling;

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

  GprofTickWeight weight = gprof_weigh_tick (thread, from_timer, sample.time);
  if (gprof_load (&gprof_sampling.n_holds) > 0)
    weight = (GprofTickWeight){ 0, weight.here + weight.unseen };
  else if (weight.unseen > 0)
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_MISSED_TICKS,
                           weight.unseen / gprof_load (&gprof_sampling.interval), 0);
  gprof_add (&account->accounted, weight.here + weight.unseen);

  GprofLane *lane = gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), 0);
  if (lane == NULL)
    return;

  if (weight.unseen > 0)
    {
      sample.activity = GPROF_ACTIVITY_UNSAMPLED;
      sample.duration = weight.unseen;
      gprof_thread_write_sample (thread, lane, &sample);
    }
  if (weight.here > 0)
    {
      sample.activity = GPROF_ACTIVITY_RUNNING;
      sample.duration = weight.here;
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
