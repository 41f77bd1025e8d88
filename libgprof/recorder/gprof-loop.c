/* Times the turns of a main loop, and the dispatches that it is told of, on the loop's own thread. */

#include "gprof-loop.h"

#include <errno.h>

#include "gprof-events.h"
#include "gprof-loop-sums.h"
#include "gprof-origins.h"
#include "gprof-recorder.h"
#include "gprof-starvation.h"
#include "gprof-threads.h"
#include "signal/gprof-handler.h"

#define DISPATCH_THRESHOLD GPROF_MS
/* A shorter dispatch is not worth the copying of its name. */
#define SHORTEST_CULPRIT (100 * GPROF_US)
/* A poll takes about this much CPU time, which is counted as such. */
#define POLL_COST (50 * GPROF_US)
/* So many late frames in a row are a run, which goes on while no more than this passes between two. */
#define LATE_FRAMES_IN_RUN 3
#define LATE_FRAME_MEMORY (250 * GPROF_MS)

static GPROF_THREAD_LOCAL struct
{
  GprofFastClock clock;
  int64_t weighed_until;
  int64_t longest_duration;
  int64_t total_duration;
} turn;

static void
write_span (const char *name, const char *schema, const char *letters, const GprofCulpritName *culprit,
            int64_t start, int64_t end, int priority)
{
  /* The callback gets its name with the rest of the stacks. */
  const GprofRawValue values[] = {
    { .text = culprit->source }, { .text = "" }, { culprit->origin.links[0].flow }, { priority }
  };

  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_LOOP, name, start, end, schema, letters,
                                     values, .function = culprit->callback });
  gprof_origins_write (&culprit->origin, strcmp (name, GPROF_NAME_DISPATCH) != 0);
}

static void
name_dispatch (const GprofTimedDispatch *dispatch, GprofCulpritName *name)
{
  const GprofSource *source = gprof_load (&dispatch->source);

  name->callback = gprof_load (&dispatch->callback);
  gprof_sources_copy_name (source, name->source);
  gprof_origins_find (source, source->source_funcs, &name->origin);
}

/* How long the innermost dispatch has been that, within this turn. */
static int64_t
measure_stretch (const GprofLoopState *loop, int64_t now)
{
  return now - GPROF_MAX (turn.weighed_until, gprof_load (&loop->turn_start));
}

/* A dispatch that runs a loop has the time between that loop's dispatches and its polls. */
static void
note_nested_poll (GprofTimedDispatch *outer, int64_t turn_start, int64_t now)
{
  if (turn_start > 0)
    outer->own_time += now - GPROF_MAX (turn.weighed_until, turn_start);
}

/* A stall is blamed on the dispatch that was the innermost for the longest stretch of its turn. */
static void
weigh (GprofLoopState *loop, const GprofTimedDispatch *dispatch, int64_t now)
{
  int64_t duration = measure_stretch (loop, now);

  turn.total_duration += duration;
  if (duration > SHORTEST_CULPRIT && duration > turn.longest_duration)
    {
      name_dispatch (dispatch, &loop->longest);
      turn.longest_duration = duration;
    }
}

/* Whether the innermost dispatch on our own stack is this one, and not one that a jump has led back to. */
static __attribute__ ((noinline)) bool
is_innermost (const GprofThread *thread, const GprofTimedDispatch *dispatch)
{
  int saved_errno = errno;
  GprofLane *lane = gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), 0);

  if (lane == NULL)
    return false;

  GprofWalk walk = { .registers = GPROF_CALLER (), .at_return = true, .cache = &lane->walk_cache };
  gprof_memory_init_own (&walk.memory);
  uintptr_t sp = gprof_dispatcher_find (&walk).sp;
  gprof_lane_release (lane);
  errno = saved_errno;
  return sp == gprof_load (&dispatch->sp);
}

/* Dispatches from SP inwards must have been jumped out of. Returns how many others there are. */
static uint32_t
drop_abandoned (GprofLoopState *loop, uintptr_t sp)
{
  uint32_t count = gprof_load (&loop->n_timed);

  while (count > 0 && gprof_load (&loop->timed[count - 1].sp) <= sp)
    gprof_store (&loop->n_timed, --count);
  return count;
}

static bool
is_stall (int64_t turn_start, int64_t now)
{
  int64_t threshold = gprof_load (&gprof_ring->header.stall_threshold);

  return turn_start > 0 && threshold != 0 && now - turn_start > threshold;
}

static void
write_stall (const GprofLoopState *loop, const char *name, int64_t start, int64_t end)
{
  static const GprofCulpritName nobody;
  /* None is to blame if more time went to what was not timed. */
  bool has_culprit = turn.longest_duration >= GPROF_MAX (end - start - turn.total_duration, 1);

  write_span (name, GPROF_SCHEMA_STALL, "ssw", has_culprit ? &loop->longest : &nobody, start, end, 0);
}

static __attribute__ ((noinline)) void
note_stall (GprofThread *thread, int64_t start, int64_t end)
{
  GprofLoopState *loop = &thread->loop;
  uint32_t count = gprof_load (&loop->n_timed);

  gprof_store (&loop->stall_start, start);
  turn.weighed_until = GPROF_MAX (turn.weighed_until, start);
  if (count > 0 && is_innermost (thread, &loop->timed[count - 1]))
    weigh (loop, &loop->timed[count - 1], end);
  write_stall (loop, GPROF_NAME_STALL, start, end);
  gprof_starvation_note_stall (start, end);

  gprof_release (&loop->stall_end, end);
  gprof_wake_watcher ();
}

bool
gprof_loop_is_in_turn (void)
{
  return gprof_this_thread != NULL && gprof_load (&gprof_this_thread->loop.turn_start) > 0;
}

void
gprof_loop_begin_poll (void)
{
  GprofThread *thread = gprof_threads_get_current ();
  int64_t start = thread != NULL ? gprof_load (&thread->loop.turn_start) : -1;

  if (start < 0)
    return;

  int64_t now = gprof_fast_clock_read (&turn.clock);
  uint32_t count = gprof_load (&thread->loop.n_timed);
  gprof_store (&thread->loop.idle, gprof_load (&thread->loop.idle) - now);
  gprof_store (&thread->loop.poll_key,
               (uintptr_t) __builtin_dwarf_cfa () +
                   (count > 0 ? gprof_load (&thread->loop.timed[count - 1].callback) : 0));
  gprof_store (&thread->loop.turn_start, -now);
  if (count > 0)
    note_nested_poll (&thread->loop.timed[count - 1], start, now);
  if (GPROF_UNLIKELY (start == 0))
    gprof_store (&gprof_ring->header.has_loop, true);
  else if (GPROF_UNLIKELY (is_stall (start, now)))
    note_stall (thread, start, now);
}

static void
add_context (GprofLoopState *loop, const void *context)
{
  if (GPROF_LIKELY (gprof_loop_state_has_context (loop, context)))
    return;
  for (size_t i = GPROF_LENGTH (loop->contexts); --i > 0;)
    gprof_store (&loop->contexts[i], gprof_load (&loop->contexts[i - 1]));
  gprof_store (&loop->contexts[0], context);
}

void
gprof_loop_write_idle (GprofThread *thread, int64_t now)
{
  int64_t written = atomic_load (&thread->loop.idle_written), start = -atomic_load (&thread->loop.turn_start);
  int64_t duration = now - GPROF_MAX (start + POLL_COST, written);

  if (written == 0 || start <= 0 || duration < POLL_COST ||
      !atomic_compare_exchange_strong (&thread->loop.idle_written, &written, now))
    return;

  GprofLane *lane = gprof_lane_acquire (gprof_writer, gprof_thread_get_index (thread), 0);
  if (lane == NULL)
    return;
  gprof_thread_write_sample (thread, lane, &(GprofRawSample){ GPROF_ACTIVITY_IDLE, now, duration, -1 });
  gprof_lane_release (lane);
}

int64_t
gprof_loop_end_poll (const void *context, const GprofDispatchRecord *record, uintptr_t dispatcher_sp)
{
  GprofThread *thread = gprof_threads_get_current ();

  if (thread == NULL)
    return 0;

  int64_t now = gprof_fast_clock_read (&turn.clock), idle = gprof_load (&thread->loop.idle);
  int64_t start = gprof_load (&thread->loop.turn_start);
  if (GPROF_UNLIKELY (is_stall (start, now)))
    note_stall (thread, start, now);
  if (start < 0)
    gprof_loop_write_idle (thread, now);
  gprof_store (&thread->loop.idle, idle < 0 ? idle + now : idle);
  gprof_store (&thread->loop.record, record);
  add_context (&thread->loop, context);
  uint32_t count = drop_abandoned (&thread->loop, dispatcher_sp);
  if (count > 0)
    note_nested_poll (&thread->loop.timed[count - 1], start, now);
  gprof_starvation_begin_turn (context, start, now);
  /* The watch may begin after a poll, as it does in a guest. */
  if (GPROF_UNLIKELY (start == 0))
    gprof_store (&gprof_ring->header.has_loop, true);
  /* In strict order, so that a watcher about to sleep either sees the turn or is woken. */
  atomic_store (&thread->loop.turn_start, now);
  turn.longest_duration = turn.total_duration = 0;
  gprof_wake_watcher ();
  return now;
}

void
gprof_loop_expect (int32_t tid, const void *context, const GprofDispatchRecord *record)
{
  GprofThread *thread = gprof_thread_find (tid);

  if (thread == NULL)
    return;
  add_context (&thread->loop, context);
  if (record != NULL)
    gprof_store (&thread->loop.record, record);
  atomic_compare_exchange_strong (&thread->loop.unseen_since, &(int64_t){ 0 }, gprof_now ());
  gprof_wake_watcher ();
}

void
gprof_loop_begin_dispatch (const GprofSource *source, uintptr_t callback, uintptr_t sp, const void *token)
{
  GprofLoopState *loop = gprof_this_thread != NULL ? &gprof_this_thread->loop : NULL;

  if (loop == NULL || !gprof_loop_state_has_context (loop, source->context))
    return;

  /* What an outer dispatch did before it ran this loop belongs to an earlier turn. */
  uint32_t count = drop_abandoned (loop, sp);
  turn.weighed_until = gprof_fast_clock_read (&turn.clock);
  gprof_starvation_begin_dispatch (source);
  if (count == GPROF_LENGTH (loop->timed))
    return;

  GprofTimedDispatch *dispatch = &loop->timed[count];
  gprof_store (&dispatch->sp, sp);
  gprof_store (&dispatch->source, source);
  gprof_store (&dispatch->callback, callback);
  dispatch->token = token;
  dispatch->own_time = 0;
  dispatch->start = turn.weighed_until;
  gprof_release (&loop->n_timed, count + 1);
}

static __attribute__ ((noinline)) void
write_dispatch (const GprofLoopState *loop, const GprofTimedDispatch *dispatch, int64_t end)
{
  const GprofSource *source = gprof_load (&dispatch->source);
  int64_t turn_start = gprof_load (&loop->turn_start);
  GprofCulpritName name;

  name_dispatch (dispatch, &name);
  gprof_sources_learn_kind (source->source_funcs, source->source_funcs->dispatch);
  write_span (GPROF_NAME_DISPATCH, GPROF_SCHEMA_DISPATCH, "sswi", &name, dispatch->start, end,
              source->priority);
  if (is_stall (turn_start, end))
    write_stall (loop, GPROF_NAME_STALL_SO_FAR, turn_start, end);
}

void
gprof_loop_end_dispatch (uintptr_t sp, const void *token)
{
  GprofLoopState *loop = gprof_this_thread != NULL ? &gprof_this_thread->loop : NULL;
  uint32_t count = loop != NULL ? gprof_load (&loop->n_timed) : 0, level = count;

  while (level > 0 &&
         (gprof_load (&loop->timed[level - 1].sp) != sp || loop->timed[level - 1].token != token))
    level--;
  if (level == 0)
    return;

  const GprofTimedDispatch *dispatch = &loop->timed[level - 1];
  int64_t now = gprof_fast_clock_read (&turn.clock);

  /* Otherwise an inner one was jumped out of, at a time that only the watcher can know. */
  if (level == count)
    weigh (loop, dispatch, now);
  if (gprof_load (&gprof_recorder_is_recording))
    {
      int64_t time = dispatch->own_time + measure_stretch (loop, now);

      gprof_starvation_end_dispatch (gprof_loop_sums_add (gprof_this_thread, dispatch, time, now), time);
    }
  turn.weighed_until = now;
  if (GPROF_UNLIKELY (now - dispatch->start > DISPATCH_THRESHOLD))
    write_dispatch (loop, dispatch, now);
  gprof_release (&loop->n_timed, level - 1);
}

void
gprof_loop_end_thread (void)
{
  if (gprof_this_thread == NULL || !gprof_load (&gprof_recorder_is_recording))
    return;
  gprof_starvation_end ();
  gprof_loop_sums_release (gprof_this_thread);
}

void
gprof_loop_note_first_wait (void)
{
  atomic_compare_exchange_strong (&gprof_ring->header.startup_end, &(int64_t){ 0 }, gprof_now ());
}

void
gprof_loop_note_frame (void)
{
  if (gprof_load (&gprof_ring->header.has_drawn))
    return;
  gprof_store (&gprof_ring->header.startup_end, gprof_now ());
  gprof_release (&gprof_ring->header.has_drawn, true);
}

void
gprof_loop_end_frame (int64_t now, bool is_late)
{
  static GPROF_THREAD_LOCAL unsigned n_late;
  GprofLoopState *loop = gprof_this_thread != NULL ? &gprof_this_thread->loop : NULL;

  n_late = is_late ? n_late + 1 : 0;
  if (loop != NULL && is_late && (n_late >= LATE_FRAMES_IN_RUN || now < gprof_load (&loop->late_until)))
    gprof_store (&loop->late_until, now + LATE_FRAME_MEMORY);
}

int64_t
gprof_loop_peek_stall (void)
{
  int64_t latest = 0;

  GPROF_FOR_EACH_THREAD (thread)
    {
      latest = GPROF_MAX (latest, gprof_load (&thread->loop.stall_start));
    }
  return latest;
}
