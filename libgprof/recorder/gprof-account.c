/* Accounts for the CPU time of each thread that no tick has sampled. */

#include "gprof-account.h"

#include "gprof-ticks.h"
#include "signal/gprof-handler.h"

#define MAX_YIELDS 100

static _Atomic int64_t retired_cpu;

/* Writes down the time since the last tick. At a thread's end its last sample stands for that too, as it does
 * for the time before it; otherwise short threads would lose half an interval each. */
static void
write_remainder (GprofThread *thread, bool is_ending)
{
  int64_t cpu = gprof_thread_read_cpu (thread), accounted = gprof_load (&thread->account.accounted);

  if (cpu - accounted < GPROF_US ||
      !atomic_compare_exchange_strong (&thread->account.accounted, &accounted, cpu))
    return;
  if (gprof_load (&thread->is_own))
    {
      gprof_add (&gprof_ring->header.own_cpu, cpu - accounted);
      return;
    }

  bool is_tail = is_ending && gprof_load (&thread->account.has_sample) &&
                 cpu - accounted < 2 * gprof_ticks_get_spacing (thread);
  GprofRawSample sample = { is_tail ? GPROF_ACTIVITY_RUNNING : GPROF_ACTIVITY_UNSAMPLED, gprof_now (),
                            cpu - accounted, gprof_load (&thread->loop.turn_start) };
  GprofLane *lane = gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), MAX_YIELDS);
  if (lane != NULL)
    {
      gprof_thread_write_sample (thread, lane, &sample);
      gprof_lane_release (lane);
    }
}

void
gprof_account_open (GprofThread *thread, bool is_new)
{
  int64_t origin = is_new ? 0 : GPROF_MAX (gprof_thread_read_cpu (thread), 0);

  gprof_store (&thread->account.origin, origin);
  gprof_store (&thread->account.accounted, origin);
  gprof_store (&thread->account.unclaimed, 0);
  gprof_store (&thread->account.last_tick, 0);
  gprof_store (&thread->account.has_sample, false);
  gprof_store (&thread->is_settled, false);
  if (is_new && gprof_thread_read_cpu (thread) > gprof_load (&gprof_sampling.interval) / 4)
    write_remainder (thread, false);
}

void
gprof_account_flush (GprofThread *thread)
{
  write_remainder (thread, false);
}

void
gprof_account_close (GprofThread *thread, bool is_ending)
{
  if (!atomic_exchange (&thread->is_settled, true))
    write_remainder (thread, is_ending);
}

void
gprof_account_retire (const GprofThread *thread)
{
  gprof_add (&retired_cpu, gprof_load (&thread->account.accounted) - gprof_load (&thread->account.origin));
}

void
gprof_account_forget_retired (void)
{
  gprof_store (&retired_cpu, 0);
}

int64_t
gprof_account_sum_cpu (bool exactly)
{
  int64_t sum = gprof_load (&retired_cpu);

  GPROF_FOR_EACH_THREAD (thread)
    {
      int64_t cpu = exactly && !gprof_load (&thread->is_settled) ? gprof_thread_read_cpu (thread) : 0;

      sum += GPROF_MAX (cpu, gprof_load (&thread->account.accounted)) - gprof_load (&thread->account.origin);
    }
  return sum;
}
