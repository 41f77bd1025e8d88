/* The recorder's one thread, which finds new threads and inspects blocked ones. */

#include "gprof-watcher.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-gaps.h"
#include "gprof-masks.h"
#include "gprof-observe.h"
#include "gprof-probes.h"
#include "gprof-proc.h"
#include "gprof-sleep.h"
#include "gprof-stalls.h"
#include "gprof-standby.h"
#include "gprof-threads.h"
#include "gprof-ticks.h"
#include "gprof-time.h"
#include "gprof-usage.h"
#include "gprof-waits.h"
#include "signal/gprof-handler.h"

#define LONG_SLEEP GPROF_SECOND
/* For an application whose loop is idle, and whose threads have used next to no CPU time in a long sleep. */
#define IDLE_SLEEP (10 * GPROF_SECOND)
#define IDLE_CPU GPROF_MS
#define CATCH_UP_TIMEOUT (250 * GPROF_MS)
/* What has not run for a time is left alone for this fraction of that time. */
#define BACK_OFF 8
/* Longer than the pause between two frames. */
#define QUIET_TIME (40 * GPROF_MS)
/* Inspecting threads that have run is most of our cost, so it is limited to 800 a second, in bursts of four
 * seconds' worth. Inspections are counted rather than timed, or one long wait for the unwinder would use them
 * up. */
#define TIME_PER_INSPECTION (GPROF_SECOND / 800)
#define LONGEST_BURST (4 * GPROF_SECOND)

typedef struct
{
  uint32_t serial;
  uint32_t n_ticks;
  bool is_on_standby;
  int64_t turn_start;
  int64_t first_seen;
  int64_t last_active;
  int64_t next_inspection;
  int64_t last_naming;
  int64_t next_naming;
  int64_t earlier_run_delay; /* from before this round */
  GprofMaskWatch mask;
  GprofWaits waits;
} Watch;

/* What one pass over the threads has found. */
typedef struct
{
  int64_t now;
  bool was_woken;
  bool is_last;
  bool is_complete;  /* no thread may be passed over */
  bool is_sampling;  /* not all threads are on standby */
  bool is_throttled; /* the limit on inspections is reached */
  bool has_handler;
  bool saw_activity;
  bool saw_exit;
  bool saw_idle_loop;
  bool lacks_idle_stack; /* of a loop that is about to poll */
  bool saw_waiter;       /* a thread that has run, and may have waits to explain */
  int64_t youngest_turn;
  uint32_t n_active;
  int64_t cpu; /* that the threads have used since their last inspections */
} Round;

/* What earlier rounds have found. */
typedef struct
{
  int64_t last_activity;
  int64_t last_waiter;
  int64_t last_sleep;      /* how long it took, */
  int64_t last_long_sleep; /* and the last that was meant to be long */
} History;

GPROF_THREAD_LOCAL bool gprof_is_starting_watcher;

_Atomic GprofWatcherTask gprof_watcher_task;

static Watch watches[GPROF_MAX_THREADS];
static pthread_t watcher;
static _Atomic bool is_running;
static _Atomic uint32_t must_stop;  /* the id of the thread that waits for that */
static _Atomic uint32_t n_requests; /* to catch up */
static _Atomic uint32_t n_answers;  /* a futex */
static bool has_own_descriptors;

static void
tell_probes (GprofThread *thread, int64_t now, int64_t cpu, bool is_first)
{
  gprof_probes_call (GPROF_HOOK_INSPECT,
                     &(GprofInspection){ thread, now, cpu, is_first, has_own_descriptors });
}

static void
end_watch (Watch *watch, GprofThread *thread)
{
  const GprofThreadEntry *entry = gprof_thread_get_entry (thread);
  int64_t end = gprof_acquire (&thread->has_exited) ? entry->info.end : 0;
  int64_t ran = gprof_load (&thread->account.accounted) - watch->waits.cpu;

  gprof_waits_close (thread, GPROF_MAX (end - watch->waits.time - GPROF_MAX (ran, 0), 0));
  gprof_stalls_end_thread (thread);
  tell_probes (thread, end ?: gprof_now (), -1, false);
}

/* One of our own threads has no waits worth recording, only CPU time to be counted. */
static void
inspect_own_thread (Watch *watch, GprofThread *thread, int64_t now, int64_t cpu)
{
  if (cpu != watch->waits.cpu)
    {
      gprof_threads_set_unsampled (thread, GPROF_UNSAMPLED_OWN_THREAD);
      watch->last_active = now;
    }
  watch->serial = gprof_load (&thread->serial);
  watch->n_ticks = gprof_load (&thread->account.n_ticks);
  watch->waits.cpu = cpu;
  watch->next_inspection = now + GPROF_MIN ((now - watch->last_active) / BACK_OFF, LONG_SLEEP / 2);
}

static void
update_name (Watch *watch, GprofThread *thread, int64_t now, int64_t longest_delay)
{
  if (watch->last_active <= watch->last_naming || now < watch->next_naming)
    return;
  gprof_threads_refresh_name (thread);
  watch->last_naming = now;
  watch->next_naming = now + GPROF_MIN (now - watch->first_seen, longest_delay);
}

static void
inspect_thread (GprofThread *thread, Round *round, bool is_due)
{
  Watch *watch = &watches[gprof_thread_get_index (thread)];
  uint32_t n_ticks = gprof_load (&thread->account.n_ticks);
  int64_t turn_start = watch->turn_start;
  bool is_new = watch->serial != gprof_load (&thread->serial), has_exited = gprof_load (&thread->has_exited);
  bool has_ticked = n_ticks != watch->n_ticks;

  watch->earlier_run_delay = watch->waits.run_delay;
  /* Its wait for us is none of the application's. */
  if (gprof_load (&thread->tid) == (int32_t) atomic_load (&must_stop))
    {
      if (!is_new)
        {
          gprof_waits_finish (&watch->waits, thread, round->now);
          tell_probes (thread, round->now, -1, false);
        }
      gprof_stalls_check_thread (thread, round->now);
      return;
    }

  round->youngest_turn = GPROF_MAX (round->youngest_turn, turn_start);
  bool is_urgent = is_due || is_new || has_exited || turn_start != 0 || !round->has_handler;
  if (!is_urgent && (round->is_throttled || !(has_ticked || round->now >= watch->next_inspection)))
    return;

  int64_t cpu = gprof_thread_read_cpu (thread);
  int64_t now = gprof_now ();
  bool is_dead = cpu < (is_new ? 0 : watch->waits.cpu);
  if (is_dead || has_exited)
    end_watch (watch, thread);
  if (is_dead)
    gprof_threads_retire (thread);
  round->saw_exit |= is_dead;
  if (is_dead || has_exited)
    return;
  if (gprof_load (&thread->is_own))
    {
      inspect_own_thread (watch, thread, now, cpu);
      return;
    }

  if (is_new)
    {
      *watch = (Watch){ gprof_load (&thread->serial), .turn_start = turn_start, .first_seen = now,
                        .last_active = now, .mask = { cpu } };
      gprof_waits_begin (&watch->waits, thread, now, cpu);
      watch->earlier_run_delay = watch->waits.run_delay;
    }
  else if (cpu != watch->waits.cpu)
    {
      watch->last_active = now;
      round->n_active++;
      round->cpu += cpu - watch->waits.cpu;
      /* Polling costs the loop a little time without being work. */
      round->saw_activity |= turn_start >= 0 || has_ticked;
      round->saw_waiter |= gprof_waits_are_pending (&watch->waits, thread);
    }
  update_name (watch, thread, now, LONG_SLEEP);

  watch->n_ticks = n_ticks;
  watch->next_inspection = now + GPROF_MIN ((now - watch->last_active) / BACK_OFF, LONG_SLEEP / 2);
  gprof_masks_inspect (
      &watch->mask, thread,
      &(GprofMaskInspection){ cpu, has_ticked, now - watch->last_active >= QUIET_TIME, round->has_handler });
  gprof_waits_inspect (&watch->waits, thread, now, cpu, has_ticked || round->was_woken);
  round->lacks_idle_stack |= turn_start < 0 && gprof_waits_get_open (thread) == NULL;
  gprof_stalls_check_thread (thread, now);
  tell_probes (thread, now, cpu, is_new);
  if (round->is_last)
    gprof_waits_close (thread, 0);
}

/* All that a thread on standby costs: its clock is read about once a second. */
static void
count_thread (Watch *watch, GprofThread *thread, Round *round, bool is_needed)
{
  bool is_due = is_needed || round->is_complete;
  bool is_new = watch->serial != gprof_load (&thread->serial),
       has_exited = gprof_acquire (&thread->has_exited);

  gprof_stalls_end_thread (thread);
  if (!is_due && !is_new && !has_exited && round->now < watch->next_inspection &&
      gprof_load (&thread->is_on_standby))
    return;

  int64_t cpu = gprof_thread_read_cpu (thread), now = gprof_now ();
  bool is_dead = cpu < (is_new ? 0 : watch->waits.cpu);
  if (is_dead)
    gprof_threads_retire (thread);
  round->saw_exit |= is_dead;
  if (is_dead || has_exited)
    return;

  bool has_run = is_new || cpu != watch->waits.cpu;
  if (is_new)
    {
      *watch = (Watch){ gprof_load (&thread->serial), .is_on_standby = true, .turn_start = watch->turn_start,
                        .first_seen = now };
      gprof_waits_begin_standby (&watch->waits, thread, now, cpu);
    }
  round->cpu += cpu - watch->waits.cpu;
  if (has_run || is_due || watch->turn_start != 0)
    gprof_waits_write_unsampled (&watch->waits, thread, now, cpu);
  if (!is_needed && (has_run || !gprof_load (&thread->is_on_standby)))
    gprof_threads_stand_by (thread);
  watch->last_active = has_run ? now : watch->last_active;
  watch->next_inspection = now + LONG_SLEEP / 2;
  update_name (watch, thread, now, INT64_MAX);
}

static void
begin_standby (Watch *watch, GprofThread *thread)
{
  gprof_threads_stand_by (thread);
  gprof_waits_close (thread, 0);
  tell_probes (thread, watch->waits.time, -1, false);
  gprof_waits_begin_standby (&watch->waits, thread, watch->waits.time, watch->waits.cpu);
  gprof_store (&thread->loop.wants_position, false);
  watch->is_on_standby = true;
}

static void
visit_thread (GprofThread *thread, Round *round)
{
  Watch *watch = &watches[gprof_thread_get_index (thread)];
  GprofNeed need = round->is_sampling ? gprof_standby_get_need (thread) : GPROF_NEED_NONE;
  bool is_known = watch->serial == gprof_load (&thread->serial);

  watch->turn_start = gprof_load (&thread->loop.turn_start);
  round->saw_idle_loop |= watch->turn_start < 0;
  if (!is_known || watch->is_on_standby)
    {
      if (need == GPROF_NEED_NONE || is_known)
        count_thread (watch, thread, round, need != GPROF_NEED_NONE);
      if (need == GPROF_NEED_NONE || gprof_load (&thread->tid) == 0)
        return;
      round->saw_waiter |= is_known;
      watch->serial = 0;
      watch->is_on_standby = false;
    }

  if (need != GPROF_NEED_NONE && gprof_load (&thread->is_on_standby))
    gprof_threads_end_standby (thread, need == GPROF_NEED_CERTAIN);
  inspect_thread (thread, round, round->is_complete || need == GPROF_NEED_NONE);
  if (gprof_load (&thread->tid) == 0)
    return;
  if (need == GPROF_NEED_NONE)
    begin_standby (watch, thread);
  else
    gprof_standby_follow_waits (thread);
}

static void
count_own_cpu (void)
{
  static GPROF_THREAD_LOCAL int64_t counted;
  int64_t cpu = gprof_read_clock (CLOCK_THREAD_CPUTIME_ID);

  gprof_add (&gprof_ring->header.own_cpu, cpu - counted);
  counted = cpu;
}

static void
make_round (Round *round)
{
  gprof_time_check_suspend ();
  round->has_handler = gprof_ticks_keep_handler ();
  if (!round->has_handler)
    gprof_ring_warn (GPROF_WARNING_SIGNAL_TAKEN);

  /* The threads that we skip are probably still active. */
  round->saw_activity = round->is_throttled;
  round->is_sampling = gprof_standby_begin_round (round->now);
  GPROF_FOR_EACH_THREAD (thread)
    {
      visit_thread (thread, round);
    }
  /* One thread's end and another's start leave the count as it was. */
  round->saw_activity |= gprof_threads_discover (round->saw_exit || round->was_woken);
  count_own_cpu ();
  gprof_usage_update (round->now, round->is_complete);
  gprof_store (&gprof_ring->header.last_round, round->now);
}

/* Returns the time until which rounds are throttled. A throttled round does not count, so that this time
 * comes. */
static int64_t
update_throttle (const Round *round, int64_t throttled_until)
{
  if (round->is_throttled)
    return throttled_until;
  return GPROF_MAX (throttled_until, round->now - LONGEST_BURST) + round->n_active * TIME_PER_INSPECTION;
}

/* A round can sleep on a lock, ours or the kernel's, whose holder is waiting for a CPU. */
static GprofGap
discard_if_starved (GprofGap gap)
{
  if (gap.end == 0)
    return gap;

  GPROF_FOR_EACH_THREAD (thread)
    {
      const Watch *watch = &watches[gprof_thread_get_index (thread)];

      if (!gprof_load (&thread->is_own) &&
          gprof_proc_read_run_delay (gprof_load (&thread->tid)) - watch->earlier_run_delay >
              (gap.end - gap.start - gap.own_delay) / 2)
        return (GprofGap){ 0 };
    }
  return gap;
}

/* The threads did nothing in a gap, not even wait. */
static void
skip_gap (GprofGap gap)
{
  if (gap.end == 0)
    return;

  gprof_stalls_note_gap (gap.start, gap.end);
  GPROF_FOR_EACH_THREAD (thread)
    {
      gprof_waits_close (thread, 0);
      gprof_waits_skip (&watches[gprof_thread_get_index (thread)].waits, thread, gap.end - gap.start);
    }
}

static int64_t
choose_sleep (const Round *round, const History *history)
{
  int64_t period = GPROF_MAX (GPROF_INSPECTION_PERIOD,
                              GPROF_MIN (gprof_load (&gprof_sampling.interval), 4 * GPROF_INSPECTION_PERIOD));
  int64_t quiet = round->now - GPROF_MAX (history->last_activity, round->youngest_turn);
  bool is_idle = round->saw_idle_loop && round->youngest_turn == 0;

  if (is_idle && history->last_sleep >= LONG_SLEEP && round->cpu < IDLE_CPU && !round->was_woken &&
      !round->lacks_idle_stack)
    return IDLE_SLEEP;
  if (!round->is_sampling)
    return LONG_SLEEP;
  /* An idle loop will wake us. One that has just cut a long sleep short is animating, and would at every
   * frame. */
  if (is_idle && quiet > (history->last_long_sleep < QUIET_TIME ? QUIET_TIME : 0) && !round->lacks_idle_stack)
    return LONG_SLEEP;
  if (quiet / BACK_OFF > 2 * period)
    return GPROF_MIN (quiet / BACK_OFF, LONG_SLEEP);
  /* Fewer inspections do while no long wait begins or ends. */
  if (round->now - history->last_waiter > 16 * GPROF_INSPECTION_PERIOD)
    period = GPROF_MAX (period, 5 * GPROF_INSPECTION_PERIOD / 2);
  /* Uneven, so as not to fall in step with frames. */
  return period * 2 / 3 +
         (int64_t) ((uint64_t) round->now * UINT64_C (0x9e3779b97f4a7c15) >> 20) % (period * 2 / 3);
}

/* Returns how long to sleep instead. */
static int64_t
run_task (int64_t sleep)
{
  GprofWatcherTask task = gprof_load (&gprof_watcher_task);

  return task != NULL && task (sleep) ? GPROF_MIN (sleep, GPROF_INSPECTION_PERIOD) : sleep;
}

/* A turn that began before the flag was up has not woken us, and may already have ended in another poll. */
static bool
has_turned (void)
{
  GPROF_FOR_EACH_THREAD (thread)
    {
      if (atomic_load (&thread->loop.turn_start) != watches[gprof_thread_get_index (thread)].turn_start)
        return true;
    }
  return false;
}

/* Returns whether the application woke us. */
static bool
sleep_after (const Round *round, GprofGapFinder *gaps, int64_t duration)
{
  if (!round->is_sampling)
    gprof_standby_wait (gaps, duration, LONG_SLEEP);
  else if (duration < 8 * GPROF_INSPECTION_PERIOD)
    gprof_sleep (duration);
  else
    return gprof_sleep_until_woken (duration, has_turned);
  return false;
}

static void
answer (uint32_t request)
{
  if (atomic_exchange (&n_answers, request) != request)
    syscall (SYS_futex, &n_answers, FUTEX_WAKE_PRIVATE, 1);
}

/* The main thread joins us when it ends, unless it has never run our code or leaves by a bare system call. */
static bool
main_thread_is_gone (void)
{
  char stat[1024];

  gprof_proc_read ("/proc/self/stat", stat, sizeof stat);
  return *gprof_proc_find_stat_field (stat, 3) == 'Z';
}

static void *
watch_threads (void *unused)
{
  Round round = { gprof_now () };
  History history = { round.now, round.now, 0, LONG_SLEEP };
  uint32_t request = atomic_load (&n_answers);
  GprofGapFinder gaps = { 0 };
  int64_t throttled_until = round.now - LONGEST_BURST;

  prctl (PR_SET_NAME, "gprof-watcher");
  gprof_threads_set_watcher (gettid (), true);
  /* With a table of our own, the host can neither close our descriptors nor find their numbers taken. In
   * return this thread must never be the last, or exit would run without the host's files. */
  has_own_descriptors = gprof_threads_main_will_join () && close_range (0, ~0u, CLOSE_RANGE_UNSHARE) == 0;
  gprof_ticks_keep_perf_ready (gprof_load (&gprof_ring->header.mode) == GPROF_MODE_STALLS);
  gprof_usage_begin (round.now);
  gprof_gaps_begin_round (&gaps, &round.now);

  for (make_round (&round); !round.is_last; make_round (&round))
    {
      if (round.saw_activity || round.was_woken)
        history.last_activity = round.now;
      if (round.saw_waiter || round.was_woken || round.saw_exit)
        history.last_waiter = round.now;
      throttled_until = update_throttle (&round, throttled_until);

      int64_t sleep = run_task (choose_sleep (&round, &history)), sleep_start = gprof_now ();
      gprof_store (&gprof_ring->header.round_delay, sleep);
      answer (request);
      skip_gap (discard_if_starved (gprof_gaps_begin_sleep (&gaps, sleep)));
      bool was_woken = sleep_after (&round, &gaps, sleep);

      gprof_sleep_take_interruption ();
      request = atomic_load (&n_requests);
      round = (Round){ .was_woken = was_woken, .is_last = atomic_load (&must_stop) };
      skip_gap (gprof_gaps_begin_round (&gaps, &round.now));
      history.last_sleep = round.now - sleep_start;
      round.is_last |=
          history.last_sleep >= 8 * GPROF_INSPECTION_PERIOD && !was_woken && main_thread_is_gone ();
      round.is_complete = round.is_last || request != gprof_load (&n_answers);
      round.is_throttled = round.now < throttled_until;
      if (sleep >= LONG_SLEEP)
        history.last_long_sleep = history.last_sleep;
    }

  run_task (GPROF_WATCHER_ENDS);
  answer (request);
  gprof_ticks_keep_perf_ready (false);
  gprof_threads_set_watcher (gettid (), false);
  return NULL;
}

void
gprof_watcher_start (void)
{
  pthread_attr_t attributes;
  sigset_t everything;

  if (is_running)
    return;

  for (uint32_t i = 0; i < gprof_load (&gprof_n_thread_slots); i++)
    watches[i].serial = 0;
  atomic_store (&must_stop, 0);

  sigfillset (&everything);
  pthread_attr_init (&attributes);
  gprof_is_starting_watcher = true;
  is_running = pthread_attr_setsigmask_np (&attributes, &everything) == 0 &&
               pthread_create (&watcher, &attributes, watch_threads, NULL) == 0;
  gprof_is_starting_watcher = false;
  pthread_attr_destroy (&attributes);

  if (is_running)
    gprof_ring_unwarn (GPROF_WARNING_NO_WATCHER);
  else
    gprof_ring_warn (GPROF_WARNING_NO_WATCHER);
}

bool
gprof_watcher_stop (void)
{
  if (!is_running)
    return false;

  atomic_store (&must_stop, gettid ());
  gprof_sleep_interrupt ();
  pthread_join (watcher, NULL);
  is_running = false;
  return true;
}

void
gprof_watcher_catch_up (void)
{
  if (!is_running)
    return;

  uint32_t request = atomic_fetch_add (&n_requests, 1) + 1, last_answer;
  int64_t deadline = gprof_now () + CATCH_UP_TIMEOUT, left;
  int saved_errno = errno;

  gprof_sleep_interrupt ();
  while ((last_answer = atomic_load (&n_answers)) != request && (left = deadline - gprof_now ()) > 0)
    {
      struct timespec timeout = gprof_timespec (left);

      syscall (SYS_futex, &n_answers, FUTEX_WAIT_PRIVATE, last_answer, &timeout);
    }
  errno = saved_errno;
}

void
gprof_watcher_forget (void)
{
  is_running = false;
  gprof_store (&gprof_sampling.watcher_is_asleep, 0);
}

bool
gprof_watcher_is_running (void)
{
  return is_running;
}
