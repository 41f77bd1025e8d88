/* Marks each wait that lasts from one inspection to the next with what it is for. The marker stays in the
 * thread's entry until the wait ends, so one that never does is seen too. All but the declarations run on the
 * watcher. */

#include "gprof-probe-waits.h"

#include <string.h>

#include "../recorder/gprof-awaited.h"
#include "../recorder/gprof-probes.h"
#include "../recorder/gprof-proc.h"
#include "../recorder/gprof-threads.h"
#include "../recorder/gprof-waits.h"
#include "gprof-holders.h"
#include "gprof-lock-hooks.h"
#include "gprof-probe-python.h"
#include "gprof-targets.h"

/* A marker reaches at most this far past the times at which its wait was seen. */
#define MARGIN GPROF_INSPECTION_PERIOD
/* A lock may have changed hands before we knew of the wait, so its holder answers for no more than this. */
#define LOCK_HINDSIGHT (6 * GPROF_INSPECTION_PERIOD)

typedef struct
{
  int64_t time; /* the readings at the last inspection */
  int64_t cpu;
  int64_t earliest; /* the wait began between these two */
  int64_t latest;
  bool is_described;
  GprofFutexWait futex;
} Waiter;

static Waiter waiters[GPROF_MAX_THREADS];
static const GprofAwaited *_Atomic declarations[GPROF_MAX_THREADS];

void
gprof_waits_declare (const GprofAwaited *awaited)
{
  GprofThread *thread = awaited != NULL ? gprof_threads_get_current () : gprof_this_thread;

  if (thread != NULL)
    gprof_release (&declarations[gprof_thread_get_index (thread)], awaited);
}

static void
name_holder (GprofAwaited *awaited)
{
  const GprofThread *holder = awaited->holder > 0 ? gprof_thread_find (awaited->holder) : NULL;

  if (holder != NULL)
    memcpy (awaited->name, gprof_thread_get_entry (holder)->info.name, sizeof ((GprofThreadInfo){ 0 }).name);
}

void
gprof_waits_write_marker (int32_t tid, int64_t start, int64_t end, const GprofAwaited *awaited)
{
  GprofRawValue values[GPROF_MAX_AWAITED_FIELDS];
  GprofAwaited named = *awaited;
  const GprofAwaitedPayload *payload = gprof_awaited_fill (&named, gprof_events_new_flow (), values);

  name_holder (&named);
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_WAITS, GPROF_NAME_WAIT, start, end,
                                     payload->schema, payload->letters, values, .tid = tid });
}

static Waiter *
get_waiter (const GprofThread *thread)
{
  return &waiters[gprof_thread_get_index (thread)];
}

static const GprofOpenAwait *
get_open (const GprofThread *thread)
{
  return &gprof_thread_get_entry (thread)->await;
}

static void
publish (GprofThread *thread, const GprofOpenAwait *open)
{
  GprofThreadEntry *entry = gprof_threads_begin_edit (thread);

  entry->await = *open;
  entry->await.flow = gprof_events_new_flow ();
  gprof_threads_end_edit (entry);
}

/* Ends the marker, if there is one. A WAKER knows better than whatever was found before. */
static void
finish (GprofThread *thread, int64_t end, int32_t waker)
{
  GprofOpenAwait open = *get_open (thread);
  Waiter *waiter = get_waiter (thread);

  if (open.start != 0)
    {
      if (waker != 0 && waker != open.awaited.holder)
        open.awaited = (GprofAwaited){ open.awaited.kind, waker };
      gprof_waits_write_marker (gprof_load (&thread->tid), open.start, end, &open.awaited);
      publish (thread, &(GprofOpenAwait){ 0 });
    }
  /* Outside a loop's turn, a wait for a condition is as a rule a thread without work. It is marked only if it
   * tells who gave it some. */
  else if (waker != 0)
    gprof_waits_write_marker (gprof_load (&thread->tid), waiter->latest, end,
                              &(GprofAwaited){ GPROF_AWAITED_CONDITION, waker });
  gprof_holders_forget (&waiter->futex);
  waiter->is_described = false;
}

/* The thread has run for RAN since it was last seen waiting. */
static void
end_wait (GprofThread *thread, int64_t now, int64_t ran)
{
  Waiter *waiter = get_waiter (thread);
  GprofWake wake = gprof_holders_find_waker (&waiter->futex, now);
  int64_t turn_start = gprof_load (&thread->loop.turn_start);
  int64_t seen = get_open (thread)->start != 0 ? get_open (thread)->last_seen : waiter->time;
  int64_t limit = turn_start < -seen ? GPROF_MIN (-turn_start, now - ran) : now - ran;

  if (wake.tid != 0)
    finish (thread, wake.time, wake.tid);
  else
    finish (thread, seen + GPROF_MIN (GPROF_MAX (limit - seen, 0) / 2, MARGIN), 0);
}

/* A holder is inspected seldom if it has waited for long. Should that wait be over, the two would pass for a
 * deadlock. */
static void
refresh_holder (GprofAwaited *awaited, int64_t now)
{
  GprofThread *holder = awaited->holder > 0 ? gprof_thread_find (awaited->holder) : NULL;

  if (holder == NULL)
    return;

  int64_t ran = gprof_thread_read_cpu (holder) - get_waiter (holder)->cpu;
  if (get_waiter (holder)->is_described && ran != 0)
    end_wait (holder, now, GPROF_MAX (ran, 0));
  gprof_threads_refresh_name (holder);
  name_holder (awaited);
}

static void
describe (const GprofInspection *inspection, bool is_in_turn)
{
  GprofThread *thread = inspection->thread;
  Waiter *waiter = get_waiter (thread);
  const GprofAwaited *declared = gprof_acquire (&declarations[gprof_thread_get_index (thread)]);
  GprofOpenAwait open = { GPROF_MAX ((waiter->earliest + waiter->latest) / 2, waiter->latest - MARGIN),
                          inspection->now };
  GprofBlockedCall call;

  if (!gprof_observe_call (thread, &call))
    return;

  if (gprof_holders_begin (&waiter->futex, &call, waiter->earliest, is_in_turn, &open.awaited))
    open.awaited.holder = gprof_holders_find (&waiter->futex, thread);
  else if (declared == NULL)
    gprof_targets_describe (0, &call, is_in_turn, inspection->has_own_descriptors, &open.awaited);
  else if (!gprof_proc_read_memory (&open.awaited, (uintptr_t) declared, sizeof open.awaited))
    return;

  /* What was read may be of another wait. */
  if (gprof_thread_read_cpu (thread) != inspection->cpu)
    {
      gprof_holders_forget (&waiter->futex);
      return;
    }
  waiter->is_described = true;
  if (open.awaited.kind == GPROF_AWAITED_NOTHING ||
      (!is_in_turn &&
       (open.awaited.kind == GPROF_AWAITED_CONDITION || open.awaited.kind == GPROF_AWAITED_LOCK)))
    return;

  if (open.awaited.kind == GPROF_AWAITED_MUTEX || open.awaited.kind == GPROF_AWAITED_RWLOCK)
    open.start = GPROF_MAX (open.start, inspection->now - LOCK_HINDSIGHT);
  refresh_holder (&open.awaited, inspection->now);
  publish (thread, &open);
}

/* A lock can pass from one thread to another while ours sleeps on. Each holder gets a marker. */
static void
follow (GprofThread *thread, int64_t now)
{
  GprofFutexWait *futex = &get_waiter (thread)->futex;
  GprofWake missed = gprof_holders_take_missed_wake (futex, thread, get_waiter (thread)->cpu);
  GprofOpenAwait open = *get_open (thread);

  if (open.start == 0)
    return;

  int32_t holder = gprof_awaited_is_thread (&open.awaited) ? gprof_holders_find (futex, thread) : 0,
          tid = gprof_load (&thread->tid);
  bool was_released = missed.tid != 0 && open.awaited.kind == GPROF_AWAITED_MUTEX;

  /* It may have woken, and have no CPU yet. */
  if (!was_released && ((holder != open.awaited.holder && !gprof_observe_is_asleep (thread)) ||
                        gprof_thread_read_cpu (thread) != get_waiter (thread)->cpu))
    return;

  if (was_released && missed.tid != open.awaited.holder)
    open.awaited = (GprofAwaited){ open.awaited.kind, missed.tid };
  /* Without a wake, a GMutex has had one holder all along, whenever that became known. */
  if (was_released || (holder != open.awaited.holder && futex->type != GPROF_FUTEX_GLIB_MUTEX))
    {
      gprof_waits_write_marker (tid, open.start, was_released ? missed.time : open.last_seen, &open.awaited);
      open = (GprofOpenAwait){ now, .awaited = { open.awaited.kind } };
    }
  if (holder != 0 && holder != open.awaited.holder)
    {
      open.awaited = (GprofAwaited){ open.awaited.kind, holder };
      refresh_holder (&open.awaited, now);
    }
  open.last_seen = now;
  publish (thread, &open);
}

/* A thread that waits for the GIL wakes every 5 ms to ask for it, so its having run does not end that wait.
 * Returns whether it is in one. */
static bool
follow_gil (GprofThread *thread, int64_t now, int64_t turn_start)
{
  int32_t holder = turn_start > 0 ? gprof_python_find_gil_holder (thread) : 0;
  GprofOpenAwait open = *get_open (thread);
  bool was_waiting = open.start != 0 && open.awaited.kind == GPROF_AWAITED_GIL;

  if (was_waiting && (holder != open.awaited.holder || turn_start > open.start))
    finish (thread, open.last_seen, 0);
  else if (!was_waiting && holder != 0 && get_waiter (thread)->is_described)
    end_wait (thread, now, 0);
  if (holder == 0)
    return false;

  if (get_open (thread)->start == 0)
    {
      open = (GprofOpenAwait){ GPROF_MAX (turn_start, GPROF_MAX (get_waiter (thread)->time, now - MARGIN)),
                               .awaited = { GPROF_AWAITED_GIL, holder } };
      refresh_holder (&open.awaited, now);
    }
  open.last_seen = now;
  publish (thread, &open);
  return true;
}

static void
inspect (void *context)
{
  const GprofInspection *inspection = context;
  GprofThread *thread = inspection->thread;
  Waiter *waiter = get_waiter (thread);
  int64_t now = inspection->now, turn_start = gprof_load (&thread->loop.turn_start);

  if (inspection->is_first)
    {
      /* Of a wait from before a pause. */
      finish (thread, get_open (thread)->last_seen, 0);
      *waiter = (Waiter){ now, inspection->cpu, now, now };
    }
  else if (follow_gil (thread, now, turn_start))
    *waiter = (Waiter){ now, inspection->cpu, now, now };
  else if (inspection->cpu != waiter->cpu)
    {
      int64_t ran = GPROF_MAX (inspection->cpu - waiter->cpu, 0);

      if (waiter->is_described)
        end_wait (thread, now, ran);
      *waiter =
          (Waiter){ now, inspection->cpu, GPROF_MIN (GPROF_MAX (waiter->time + ran, turn_start), now), now };
    }
  else if (waiter->is_described)
    follow (thread, now);
  else if (turn_start >= 0 && inspection->cpu >= 0)
    describe (inspection, turn_start > 0);
  waiter->time = now;
}

static void
start (void *unused)
{
  gprof_holders_set_up ();
  gprof_lock_hooks_install (false);
}

static void
update (void *unused)
{
  gprof_lock_hooks_install (true);
}

const GprofProbe gprof_probe_waits = {
  { [GPROF_HOOK_START] = start, [GPROF_HOOK_UPDATE] = update, [GPROF_HOOK_INSPECT] = inspect }
};
