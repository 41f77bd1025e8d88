/* Decides which threads the mode “stalls” samples, and waits cheaply while there are none. */

#include "gprof-standby.h"

#include <sys/syscall.h>

#include "gprof-awaited.h"
#include "gprof-sleep.h"
#include "gprof-threads.h"
#include "gprof-waits.h"

/* A turn is long from here on: a little over a frame, or less with a low stall threshold. */
#define USUAL_ONSET (20 * GPROF_MS)
#define EARLIEST_ONSET (2 * GPROF_MS)
#define MAX_CHAIN 8
/* A thread that has ended keeps its slot until the next round. */
#define MAX_ENDED_THREADS 64

static int64_t round_start;
static bool needs_all;

/* What the long turns of this moment have waited for. It holds until one of them ends, or another begins. */
static struct
{
  uint64_t turns; /* the sum of their starts */
  uint32_t serials[GPROF_MAX_THREADS];
  bool is_anyone;
} awaited;

static int64_t
get_onset (void)
{
  int64_t threshold = gprof_load (&gprof_ring->header.stall_threshold);

  return threshold == 0 ? USUAL_ONSET
                        : GPROF_MAX (GPROF_MIN (threshold * 2 / 5, USUAL_ONSET), EARLIEST_ONSET);
}

static bool
has_long_turn (const GprofThread *thread, int64_t now)
{
  int64_t start = gprof_loop_state_get_turn_start (&thread->loop);

  return start > 0 && now - start >= get_onset () && !gprof_load (&thread->has_exited) &&
         !gprof_load (&thread->is_own);
}

static bool
is_slow (const GprofThread *thread, int64_t now)
{
  return has_long_turn (thread, now) || now < gprof_load (&thread->loop.late_until);
}

bool
gprof_standby_begin_round (int64_t now)
{
  bool is_any_slow = false;
  uint64_t turns = 0;

  round_start = now;
  needs_all = gprof_load (&gprof_ring->header.full_since) != 0;
  if (needs_all)
    return true;

  GPROF_FOR_EACH_THREAD (thread)
    {
      is_any_slow |= is_slow (thread, now);
      turns += has_long_turn (thread, now) ? gprof_loop_state_get_turn_start (&thread->loop) : 0;
    }
  if (turns != awaited.turns)
    {
      memset (awaited.serials, 0, gprof_acquire (&gprof_n_thread_slots) * sizeof *awaited.serials);
      awaited.is_anyone = false;
      awaited.turns = turns;
    }
  return is_any_slow;
}

GprofNeed
gprof_standby_get_need (const GprofThread *thread)
{
  if (needs_all || is_slow (thread, round_start) ||
      awaited.serials[gprof_thread_get_index (thread)] == gprof_load (&thread->serial))
    return GPROF_NEED_CERTAIN;
  return awaited.is_anyone ? GPROF_NEED_POSSIBLE : GPROF_NEED_NONE;
}

/* Who ends a wait for a condition is known only afterwards. */
static bool
waits_for_unknown_thread (const GprofThread *thread)
{
  const GprofOpenWait *wait = gprof_waits_get_open (thread);

  return wait != NULL && wait->system_call == SYS_futex + 1 && wait->duration > 2 * GPROF_INSPECTION_PERIOD;
}

void
gprof_standby_follow_waits (const GprofThread *thread)
{
  if (needs_all || awaited.turns == 0 || !has_long_turn (thread, round_start))
    return;

  for (unsigned i = 0; i < MAX_CHAIN; i++)
    {
      const GprofOpenAwait *open = &gprof_thread_get_entry (thread)->await;
      const GprofThread *holder =
          open->start != 0 && gprof_awaited_is_thread (&open->awaited) && open->awaited.holder > 0
              ? gprof_thread_find (open->awaited.holder)
              : NULL;

      if (holder == NULL)
        {
          awaited.is_anyone |= waits_for_unknown_thread (thread);
          return;
        }
      awaited.serials[gprof_thread_get_index (holder)] = gprof_load (&holder->serial);
      thread = holder;
    }
}

static bool
is_any_in_turn (void)
{
  GPROF_FOR_EACH_THREAD (thread)
    {
      if (gprof_loop_state_get_turn_start (&thread->loop) > 0 && !gprof_load (&thread->has_exited))
        return true;
    }
  return false;
}

static unsigned
count_ended_threads (void)
{
  unsigned count = 0;

  GPROF_FOR_EACH_THREAD (thread)
    {
      count += gprof_load (&thread->has_exited);
    }
  return count;
}

/* Returns when to look again: NOW if a round is needed, and 0 if the loops are idle and will wake us. Being
 * woken by each turn would cost the application more than this, and its own thread too. */
static int64_t
plan_next_look (int64_t now)
{
  int64_t onset = get_onset (), next = now + onset * 5 / 4;
  bool is_busy = false;

  GPROF_FOR_EACH_THREAD (thread)
    {
      int64_t start = gprof_loop_state_get_turn_start (&thread->loop);

      if (is_slow (thread, now) || gprof_load (&thread->loop.stall_end) != 0)
        return now;
      if (start == 0 || gprof_load (&thread->has_exited))
        continue;
      if (start > 0 && now - start < onset)
        next = GPROF_MIN (next, start + onset * 3 / 2);
      is_busy |= start > 0 || now + start < onset;
    }
  return is_busy ? next : 0;
}

void
gprof_standby_wait (GprofGapFinder *gaps, int64_t duration, int64_t busy_duration)
{
  int64_t now = gprof_now (), due = now + duration;
  bool was_woken = false;

  while (now < due && !gprof_sleep_is_interrupted ())
    {
      int64_t next = plan_next_look (now);

      if (next == now)
        break;
      if (next != 0 || was_woken)
        due = GPROF_MIN (due, now + busy_duration);
      /* Threads may be starting by the thousand, and each would wake us. */
      if (next == 0 && was_woken)
        next = now + get_onset ();

      int64_t end = next != 0 ? next : due;
      gprof_gaps_begin_part (gaps, now, end);
      was_woken = next == 0 && gprof_sleep_until_woken (end - now, is_any_in_turn);
      if (next != 0)
        gprof_sleep (end - now);
      now = gprof_now ();
      if (gprof_gaps_end_part (gaps, now) || count_ended_threads () >= MAX_ENDED_THREADS)
        break;
    }
}
