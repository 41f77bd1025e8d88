/* Decides how much CPU time a tick stands for. */

#include "gprof-tick-weight.h"

#include "gprof-handler.h"

static int64_t
whole_intervals (int64_t time)
{
  int64_t interval = gprof_load (&gprof_sampling.interval);

  return time < interval ? 0 : time - time % interval;
}

/* The CPU time between two timer ticks of a thread that keeps its CPU, at most. */
static int64_t
get_usual_step (void)
{
  return gprof_load (&gprof_sampling.kernel_tick) + gprof_load (&gprof_sampling.interval);
}

/* How much CPU time may wait for a tick to claim it. */
static int64_t
get_max_unclaimed (void)
{
  return 12 * gprof_load (&gprof_sampling.kernel_tick) + 2 * gprof_load (&gprof_sampling.interval);
}

static int64_t
exchange_for_step (_Atomic int64_t *last, int64_t value)
{
  return value - atomic_exchange_explicit (last, value, memory_order_relaxed);
}

static GprofTickWeight
weigh_perf_tick (GprofAccount *account)
{
  int64_t credit = gprof_load (&account->credit) + gprof_load (&gprof_sampling.perf_period);
  GprofTickWeight weight = { whole_intervals (credit), 0 };

  gprof_store (&account->credit, credit - weight.here);
  return weight;
}

/* Some hypervisors take the CPU and let the thread's clock run on. The next tick comes at the place where
 * that happened, ELAPSED after the one before. Counting the thread's switches would make this certain, but a
 * host's seccomp filter may kill for a call that is new to it. */
static int64_t
weigh_clock_jump (const GprofAccount *account, bool beside_perf, int64_t unaccounted, int64_t elapsed)
{
  int64_t interval = gprof_load (&gprof_sampling.interval),
          kernel_tick = gprof_load (&gprof_sampling.kernel_tick);
  int64_t unclaimed = gprof_load (&account->unclaimed);
  int64_t growth = GPROF_MIN (unaccounted - GPROF_MAX (unclaimed, 0), elapsed);

  /* A thread that is often off the CPU can miss the kernel's ticks, but not perf's too. */
  if (growth <= 3 * kernel_tick + interval || (!beside_perf && growth < elapsed / 3 * 2))
    return 0;

  /* The kernel's ticks go on in a long system call, and while our signal is blocked. */
  int64_t ticked = gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_TICKS)) -
                   gprof_load (&account->user) - gprof_load (&account->system);
  return ticked <= 2 * kernel_tick ? whole_intervals (growth - interval / 2) : 0;
}

static GprofTickWeight
weigh_timer_tick (GprofAccount *account, bool beside_perf, int64_t unaccounted)
{
  int64_t interval = gprof_load (&gprof_sampling.interval);
  int64_t user = gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_USER_TICKS));
  int64_t system = gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_TICKS)) - user;
  int64_t system_step = exchange_for_step (&account->system, system);
  int64_t longest_step = 2 * get_usual_step ();
  GprofTickWeight weight = { 0, 0 };

  /* User time that passed without a tick was spent with our signal blocked, and not where we are now. */
  if (exchange_for_step (&account->user, user) > longest_step)
    weight.unseen = whole_intervals (unaccounted - interval);
  /* A thread that is never on the CPU at the kernel's tick gathers more time than one stack should get. */
  else if (!beside_perf && unaccounted - system_step > get_max_unclaimed ())
    weight.unseen = whole_intervals (unaccounted - system_step - longest_step);
  unaccounted -= weight.unseen;

  if (!beside_perf)
    {
      weight.here = whole_intervals (unaccounted);
      return weight;
    }

  /* perf drops the ticks that fall in the kernel. Their time goes to the timer ticks that also fell there. */
  weight.here = whole_intervals (
      GPROF_MIN (unaccounted - interval / 2, system_step > 0 ? 4 * system_step + interval : 0));
  if (unaccounted - weight.here > get_max_unclaimed ())
    weight.unseen += whole_intervals (unaccounted - weight.here - interval);

  /* perf's clock also runs while a hypervisor has the CPU. */
  if (unaccounted < -2 * interval)
    gprof_store (&account->credit, unaccounted + interval);
  return weight;
}

GprofTickWeight
gprof_weigh_tick (GprofThread *thread, bool from_timer, int64_t now)
{
  GprofAccount *account = &thread->account;
  bool has_perf = gprof_load (&thread->perf_page) != NULL;
  int64_t elapsed = exchange_for_step (&account->last_tick, now);

  if (!from_timer && elapsed <= get_usual_step ())
    return weigh_perf_tick (account);

  int64_t unaccounted =
      gprof_read_clock (gprof_thread_clock (0, GPROF_CPU_CLOCK_EXACT)) - gprof_load (&account->accounted);
  int64_t jump = weigh_clock_jump (account, has_perf, unaccounted, elapsed);
  GprofTickWeight weight =
      from_timer ? weigh_timer_tick (account, has_perf, unaccounted - jump) : weigh_perf_tick (account);

  weight.here += jump;
  gprof_store (&account->unclaimed, unaccounted - weight.here - weight.unseen);
  return weight;
}
