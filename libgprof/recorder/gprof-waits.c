/* Turns the time that a thread spends off the CPU into samples. */

#include "gprof-waits.h"

#include <stdlib.h>

#include "gprof-loop.h"
#include "gprof-observe.h"
#include "gprof-proc.h"
#include "gprof-threads.h"

#define MAX_YIELDS 100
/* Less time off the CPU is left for a later inspection. */
#define SHORTEST_WAIT (500 * GPROF_US)
/* A thread that has run for less, and is back in the same place, is still in the same wait. */
#define LONGEST_BRIEF_RUN (100 * GPROF_US)
/* How much may wait for an inspection that finds the thread blocked. */
#define MAX_UNEXPLAINED (8 * GPROF_INSPECTION_PERIOD)

static void
write_sample (GprofThread *thread, GprofRawSample sample, const GprofRawFrame *frames)
{
  GprofLane *lane = sample.duration >= GPROF_US
                        ? gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), MAX_YIELDS)
                        : NULL;

  if (lane == NULL)
    return;
  if (sample.depth > 0)
    memcpy (gprof_lane_get_stack (lane), frames, sample.depth * sizeof *frames);
  gprof_walk_count_loss (frames, sample.depth);
  gprof_thread_write_sample (thread, lane, &sample);
  gprof_lane_release (lane);
}

const GprofOpenWait *
gprof_waits_get_open (const GprofThread *thread)
{
  const GprofOpenWait *wait = &gprof_thread_get_entry (thread)->wait;

  return wait->duration != 0 ? wait : NULL;
}

void
gprof_waits_close (GprofThread *thread, int64_t extra)
{
  const GprofOpenWait *wait = gprof_waits_get_open (thread);
  GprofRawFrame frames[sizeof wait->stack / 2];
  uint32_t first = GPROF_LENGTH (frames);

  if (wait == NULL)
    return;

  for (GprofCursor cursor = { wait->stack, wait->stack + wait->stack_size }; cursor.next < cursor.end;)
    frames[--first] = gprof_take_frame (&cursor);
  write_sample (thread,
                (GprofRawSample){ wait->activity, wait->end + extra, wait->duration + extra, wait->turn_start,
                                  wait->system_call, GPROF_LENGTH (frames) - first },
                frames + first);

  GprofThreadEntry *entry = gprof_threads_begin_edit (thread);
  entry->wait.duration = 0;
  gprof_threads_end_edit (entry);
}

static void
extend_open_wait (GprofThread *thread, int64_t now, int64_t duration)
{
  GprofThreadEntry *entry = gprof_threads_begin_edit (thread);

  entry->wait.end = now;
  entry->wait.duration += duration;
  gprof_threads_end_edit (entry);
}

/* False when the stack is too deep for a thread's entry. */
static bool
pack_stack (GprofOpenWait *wait, const GprofObservation *seen)
{
  uint8_t *out = wait->stack;

  for (uint32_t i = seen->depth; i-- > 0;)
    {
      if (out + sizeof (GprofRawFrame) > wait->stack + sizeof wait->stack)
        return false;
      out = gprof_put_frame (out, seen->frames[i]);
    }
  wait->stack_size = out - wait->stack;
  return true;
}

static bool
is_same_wait (const GprofOpenWait *a, const GprofOpenWait *b)
{
  return a->activity == b->activity && a->system_call == b->system_call && a->stack_size == b->stack_size &&
         (a->turn_start == b->turn_start || a->activity == GPROF_ACTIVITY_IDLE) &&
         memcmp (a->stack, b->stack, a->stack_size) == 0;
}

static int64_t
read_idle (const GprofThread *thread, int64_t now)
{
  int64_t idle = gprof_load (&thread->loop.idle);

  return idle < 0 ? idle + now : idle;
}

static uint64_t
count_sleeps (const GprofThread *thread)
{
  char status[4096];

  gprof_proc_read_status (gprof_load (&thread->tid), status, sizeof status);
  return gprof_proc_find_number (status, "\nvoluntary_ctxt_switches:", 10);
}

void
gprof_waits_begin (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu)
{
  gprof_store (&thread->loop.idle_written, 0);
  *self = (GprofWaits){ now, cpu, read_idle (thread, now),
                        gprof_proc_read_run_delay (gprof_load (&thread->tid)), count_sleeps (thread) };
}

/* What the kernel has counted since the last call. Linux 6.12 counts a whole sleep if it moves the thread to
 * another CPU as it falls asleep, so a count that reaches back past a time when it was seen asleep is
 * worthless. */
static int64_t
take_run_delay (GprofWaits *self, const GprofThread *thread)
{
  int64_t run_delay = gprof_proc_read_run_delay (gprof_load (&thread->tid)),
          due = run_delay - self->run_delay;

  self->run_delay = run_delay;
  return due <= gprof_now () - self->last_seen_asleep + SHORTEST_WAIT ? due : 0;
}

bool
gprof_waits_are_pending (const GprofWaits *self, const GprofThread *thread)
{
  const GprofOpenWait *wait = gprof_waits_get_open (thread);

  return (wait != NULL && wait->activity != GPROF_ACTIVITY_IDLE &&
          wait->duration > 2 * GPROF_INSPECTION_PERIOD) ||
         self->off_cpu > 4 * GPROF_INSPECTION_PERIOD;
}

void
gprof_waits_skip (GprofWaits *self, const GprofThread *thread, int64_t duration)
{
  self->time += duration;
  if (gprof_load (&thread->loop.turn_start) < 0)
    self->idle += duration;
}

static int64_t
take (int64_t *pool, int64_t amount)
{
  amount = GPROF_MAX (GPROF_MIN (*pool, amount), 0);
  *pool -= amount;
  return amount;
}

/* What one inspection has to explain. */
typedef struct
{
  int64_t now;
  int64_t window;
  int64_t turn_start;
  int64_t idle;
  int64_t blocked;
  int64_t since_tick; /* the most that a wait which is going on can have lasted */
  bool is_clocks_only;
} Inspection;

/* Where to put time off the CPU that was not idle: a loop that has gone back to its poll spent it before
 * that. */
static int64_t
get_end_of_work (const Inspection *inspection)
{
  return inspection->turn_start < 0 && inspection->now + inspection->turn_start < inspection->window
             ? GPROF_MIN (-inspection->turn_start, inspection->now)
             : inspection->now;
}

/* The wait of the last inspection went on for some of the time since: until a tick, if one came. Else, over a
 * short window, each inspection simply stands for the time before it; over a long one, we know only that the
 * change came somewhere in between. */
static void
finish_earlier_wait (GprofThread *thread, Inspection *inspection, const GprofOpenWait *next, bool just_woke)
{
  const GprofOpenWait *earlier = gprof_waits_get_open (thread);

  if (earlier == NULL)
    return;

  int64_t *pool = earlier->activity == GPROF_ACTIVITY_IDLE ? &inspection->idle : &inspection->blocked;
  int64_t share = *pool;
  if (next != NULL && next->activity == earlier->activity && next->activity == GPROF_ACTIVITY_IDLE)
    share -= inspection->now + inspection->turn_start;
  else if (next != NULL && next->activity == earlier->activity &&
           inspection->turn_start > inspection->now - inspection->window)
    share -= inspection->now - inspection->turn_start;
  else if (next != NULL && next->activity == earlier->activity)
    share = inspection->since_tick < inspection->window         ? share - inspection->since_tick
            : inspection->window <= 2 * GPROF_INSPECTION_PERIOD ? 0
            : just_woke                                         ? share - GPROF_INSPECTION_PERIOD / 2
                                                                : share / 2;
  /* A wait in one turn of a loop reaches neither into the next nor into the polls between them. */
  if (earlier->turn_start > 0 && inspection->turn_start != 0 && inspection->turn_start != earlier->turn_start)
    share = GPROF_MIN (share, llabs (inspection->turn_start) - earlier->end -
                                  (inspection->turn_start > 0 ? inspection->idle : 0));
  gprof_waits_close (thread, take (pool, share));
}

static void
begin_wait (GprofThread *thread, const GprofOpenWait *wait, bool is_packed, const GprofObservation *seen)
{
  if (!is_packed)
    {
      write_sample (thread,
                    (GprofRawSample){ wait->activity, wait->end, wait->duration, wait->turn_start,
                                      wait->system_call, seen->depth },
                    seen->frames);
      return;
    }

  GprofThreadEntry *entry = gprof_threads_begin_edit (thread);
  memcpy (&entry->wait, wait, offsetof (GprofOpenWait, stack) + wait->stack_size);
  entry->wait.duration = GPROF_MAX (wait->duration, 1);
  gprof_threads_end_edit (entry);
}

/* Time that no inspection has explained is a string of short waits, unless the thread never slept: then a
 * hypervisor or the scheduler has had its CPU. */
static void
write_unexplained (GprofWaits *self, GprofThread *thread, int64_t end, int64_t duration, int64_t turn_start)
{
  uint64_t n_sleeps = count_sleeps (thread), n_explained = gprof_waits_get_open (thread) != NULL;
  GprofActivity activity =
      n_sleeps > self->n_sleeps + n_explained ? GPROF_ACTIVITY_BLOCKED : GPROF_ACTIVITY_RUNNABLE;

  self->n_sleeps = n_sleeps;
  write_sample (thread, (GprofRawSample){ activity, end, duration, turn_start }, NULL);
}

/* A short wait that is seen stands for those that were not. A long one cannot be missed, so it stands for
 * itself alone. */
static void
return_inherited (GprofWaits *self, GprofThread *thread)
{
  const GprofOpenWait *wait = gprof_waits_get_open (thread);

  if (wait == NULL || self->inherited < SHORTEST_WAIT || wait->duration - self->inherited < MAX_UNEXPLAINED)
    return;
  extend_open_wait (thread, wait->end, -self->inherited);
  write_unexplained (self, thread, GPROF_MAX (wait->end - wait->duration, wait->turn_start + 1),
                     self->inherited, wait->turn_start);
  self->inherited = 0;
}

/* The kernel counts a wait for a CPU only once it is over. By then some of it may have been written already,
 * or, if the thread had just woken, have been added to the wait before it. */
static void
write_run_delay (GprofWaits *self, GprofThread *thread, const Inspection *inspection)
{
  const GprofOpenWait *earlier = gprof_waits_get_open (thread);
  int64_t due = take_run_delay (self, thread);
  int64_t runnable = take (&self->off_cpu, due);

  if (earlier != NULL && due > runnable)
    {
      int64_t excess = GPROF_MIN (due - runnable, earlier->duration - 1);

      extend_open_wait (thread, earlier->end - excess, -excess);
      runnable += excess;
    }
  write_sample (thread,
                (GprofRawSample){ GPROF_ACTIVITY_RUNNABLE, get_end_of_work (inspection), runnable,
                                  inspection->turn_start },
                NULL);
}

/* Asking the kernel is most of the cost of an inspection, and a busy loop's own clocks often make it
 * needless. */
static bool
observe (const GprofThread *thread, const Inspection *inspection, int64_t cpu, int64_t ran,
         GprofObservation *seen)
{
  if (inspection->is_clocks_only)
    return false;
  if (inspection->turn_start < 0 && ran != 0)
    return gprof_observe_poll (thread, inspection->now, cpu, seen);
  if (inspection->turn_start > 0 && ran != 0 && inspection->blocked < SHORTEST_WAIT)
    return false;
  return gprof_observe_wait (thread, cpu, seen);
}

static void
explain (GprofWaits *self, GprofThread *thread, Inspection *inspection, int64_t cpu, int64_t ran,
         bool just_woke)
{
  GprofObservation seen = { 0 };
  bool is_waiting = observe (thread, inspection, cpu, ran, &seen) &&
                    gprof_load (&thread->loop.turn_start) == inspection->turn_start;
  GprofOpenWait next = { inspection->now, 0, inspection->turn_start,
                         inspection->turn_start < 0 ? GPROF_ACTIVITY_IDLE : GPROF_ACTIVITY_BLOCKED,
                         seen.system_call };
  bool is_packed = is_waiting && pack_stack (&next, &seen);
  int64_t *pool = inspection->turn_start < 0 ? &inspection->idle : &inspection->blocked;

  if (is_waiting)
    self->last_seen_asleep = GPROF_MAX (self->last_seen_asleep, seen.time);
  if (is_packed && ran < LONGEST_BRIEF_RUN && gprof_waits_get_open (thread) != NULL &&
      is_same_wait (gprof_waits_get_open (thread), &next))
    extend_open_wait (thread, inspection->now, take (pool, *pool));
  else
    {
      finish_earlier_wait (thread, inspection, is_waiting ? &next : NULL, just_woke);
      if (is_waiting)
        {
          next.duration = take (pool, *pool);
          self->inherited =
              next.activity == GPROF_ACTIVITY_BLOCKED ? next.duration - inspection->since_tick : 0;
          begin_wait (thread, &next, is_packed, &seen);
        }
    }

  /* Awake, and yet it has not run. */
  if (!is_waiting && ran == 0)
    {
      int64_t runnable = take (pool, inspection->window);

      self->run_delay += runnable;
      write_sample (
          thread,
          (GprofRawSample){ GPROF_ACTIVITY_RUNNABLE, inspection->now, runnable, inspection->turn_start },
          NULL);
    }

  int64_t poll_end = inspection->turn_start > inspection->now - inspection->window ? inspection->turn_start
                                                                                   : inspection->now;
  write_sample (thread, (GprofRawSample){ GPROF_ACTIVITY_IDLE, poll_end, inspection->idle, -1 }, NULL);
  /* The latest time may be a wait for a CPU that the kernel has yet to count. */
  self->off_cpu += take (&inspection->blocked, ran != 0 ? inspection->window : inspection->blocked);
  if (inspection->blocked > MAX_UNEXPLAINED)
    write_unexplained (self, thread, get_end_of_work (inspection), inspection->blocked,
                       inspection->turn_start);
  else
    self->off_cpu += inspection->blocked;
}

static bool
is_cut_short (const GprofOpenWait *wait)
{
  GprofCursor cursor = { wait->stack, wait->stack + wait->stack_size };

  return wait->stack_size > 0 && gprof_take_frame (&cursor) == GPROF_FRAME_BUSY;
}

/* A wait that goes on is checked each time that it has grown by half, which costs little however long it is.
 */
static void
confirm_open_wait (GprofWaits *self, GprofThread *thread, int64_t now)
{
  const GprofOpenWait *open = gprof_waits_get_open (thread);

  if (now - self->last_seen_asleep < open->duration / 3 || !gprof_observe_is_asleep (thread))
    return;
  self->last_seen_asleep = now;

  GprofOpenWait rewalked = *open;
  GprofObservation seen;
  if (is_cut_short (open) && gprof_observe_wait (thread, self->cpu, &seen) && seen.depth > 0 &&
      pack_stack (&rewalked, &seen))
    begin_wait (thread, &rewalked, true, &seen);
}

static void
inspect (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu, bool just_woke, bool is_clocks_only)
{
  int64_t last_tick = gprof_load (&thread->account.last_tick);
  Inspection inspection = { now, now - self->time, gprof_load (&thread->loop.turn_start),
                            .since_tick = GPROF_MAX (now - last_tick, 0), .is_clocks_only = is_clocks_only };
  int64_t idle = read_idle (thread, now), ran = cpu - self->cpu, polled = idle - self->idle;
  bool was_waiting = gprof_waits_get_open (thread) != NULL;

  self->time = now;
  self->cpu = cpu;
  self->idle = idle;
  /* A thread that has woken and has no CPU yet looks the same, so a loop's turn is inspected in full. */
  if (ran == 0 && was_waiting &&
      (inspection.turn_start <= 0 || inspection.window > 2 * GPROF_INSPECTION_PERIOD))
    {
      extend_open_wait (thread, now, inspection.window);
      confirm_open_wait (self, thread, now);
      return;
    }

  self->off_cpu += inspection.window - ran;
  self->polling += polled;
  if (self->off_cpu < SHORTEST_WAIT && !was_waiting && inspection.window > 0)
    return;

  if (ran != 0)
    write_run_delay (self, thread, &inspection);

  inspection.idle = take (&self->off_cpu, self->polling);
  inspection.blocked = take (&self->off_cpu, self->off_cpu);
  self->polling = 0;
  explain (self, thread, &inspection, cpu, ran, just_woke);
}

void
gprof_waits_inspect (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu, bool just_woke)
{
  inspect (self, thread, now, cpu, just_woke, false);
  return_inherited (self, thread);
}

void
gprof_waits_finish (GprofWaits *self, GprofThread *thread, int64_t now)
{
  int64_t cpu = gprof_thread_read_cpu (thread);

  if (cpu != self->cpu)
    inspect (self, thread, now, cpu, false, true);
  gprof_waits_close (thread, 0);
}

void
gprof_waits_begin_standby (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu)
{
  *self = (GprofWaits){ now, cpu, read_idle (thread, now) };
  atomic_compare_exchange_strong (&thread->loop.idle_written, &(int64_t){ 0 }, now);
}

void
gprof_waits_write_unsampled (GprofWaits *self, GprofThread *thread, int64_t now, int64_t cpu)
{
  int64_t idle = read_idle (thread, now), rest = (now - self->time) - (cpu - self->cpu) - (idle - self->idle);

  gprof_loop_write_idle (thread, now);
  write_sample (
      thread,
      (GprofRawSample){ GPROF_ACTIVITY_UNSAMPLED_WAIT, now, rest, gprof_load (&thread->loop.turn_start) },
      NULL);
  *self = (GprofWaits){ now, cpu, idle };
}
