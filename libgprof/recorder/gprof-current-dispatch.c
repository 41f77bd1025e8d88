/* Sees from outside which dispatch a loop's thread is in. There are three sources of evidence: its stack,
 * GLib's record, and our own list of timed dispatches. The stack has the last word, as an exception or a
 * longjmp leaves the other two behind, but only they know the source. */

#include "gprof-current-dispatch.h"

#include "gprof-observe.h"
#include "gprof-proc.h"
#include "gprof-sources.h"

/* The timed dispatch that the dispatcher at SP has begun, or without SP the latest. */
static const GprofTimedDispatch *
find_timed (const GprofLoopState *loop, uintptr_t sp)
{
  for (uint32_t i = gprof_acquire (&loop->n_timed); i-- > 0;)
    if (sp == 0 || gprof_load (&loop->timed[i].sp) == sp)
      return &loop->timed[i];
  return NULL;
}

static const void *
get_source (const GprofTimedDispatch *timed)
{
  return timed != NULL ? gprof_load (&timed->source) : NULL;
}

static bool
fetch_record (int memory, const GprofLoopState *loop, GprofDispatchRecord *record)
{
  *record = (GprofDispatchRecord){ 0 };
  return gprof_sources_fetch (memory, gprof_load (&loop->record), record, sizeof *record);
}

/* A sleeping thread's stack is walked here, and a running one's by its next tick. False if there is no news.
 */
static bool
find_position (GprofCurrentDispatch *self, const GprofThread *thread, int64_t turn_start, int64_t cpu,
               GprofLoopPosition *position)
{
  int64_t time = gprof_acquire (&thread->loop.position_time);
  bool is_new = time > GPROF_MAX (self->position_time, turn_start);

  if (gprof_observe_position (thread, cpu, position))
    {
      self->asleep_at_cpu = position->is_whole ? cpu : 0;
      self->position_time = gprof_now ();
      return true;
    }
  position->bits = is_new ? gprof_load (&thread->loop.position) : 0;
  self->position_time = GPROF_MAX (self->position_time, time);
  return is_new;
}

static GprofDispatchPlace
judge_by_record (GprofCurrentDispatch *self, int memory, GprofLoopState *loop, GprofDispatchRecord record,
                 GprofLoopPosition position)
{
  GprofDispatchRecord later;
  GprofCulpritName name;
  GprofSource source;

  if (!gprof_sources_fetch_name (memory, record.source, &source, &name) ||
      !fetch_record (memory, loop, &later) || later.source != record.source)
    return position.n_dispatches > 0 || position.is_checking ? GPROF_PLACE_UNSURE : GPROF_PLACE_OUTSIDE;

  bool is_watched = gprof_loop_state_has_context (loop, source.context);
  /* GLib goes on counting a dispatch that was jumped out of, and counts none while it frees a source. */
  if (!position.is_whole || record.depth == (int) position.n_dispatches)
    {
      self->source = record.source;
      self->name = name;
    }
  return is_watched ? GPROF_PLACE_INSIDE : record.depth > 1 ? GPROF_PLACE_UNSURE : GPROF_PLACE_OUTSIDE;
}

static GprofDispatchPlace
judge (GprofCurrentDispatch *self, int memory, GprofLoopState *loop, GprofDispatchRecord record,
       GprofLoopPosition position)
{
  const GprofTimedDispatch *timed = find_timed (loop, position.sp);
  const void *address = get_source (timed);
  GprofSource source;

  if (position.is_whole && position.n_dispatches == 0)
    return position.is_checking ? GPROF_PLACE_UNSURE : GPROF_PLACE_OUTSIDE;
  if (timed == NULL || (position.sp == 0 && record.source != NULL && record.source != address))
    return judge_by_record (self, memory, loop, record, position);

  uintptr_t callback = gprof_load (&timed->callback);
  gprof_sources_fetch_name (memory, address, &source, &self->name);
  if (get_source (find_timed (loop, position.sp)) == address)
    {
      self->source = address;
      self->name.callback = callback;
    }
  else
    self->name = (GprofCulpritName){ 0 };
  return GPROF_PLACE_INSIDE;
}

void
gprof_current_dispatch_update (GprofCurrentDispatch *self, GprofThread *thread, int64_t turn_start)
{
  int64_t cpu = gprof_read_clock (gprof_thread_clock (gprof_load (&thread->tid), GPROF_CPU_CLOCK_EXACT));
  GprofLoopPosition position;
  GprofDispatchRecord record;

  if (cpu == self->asleep_at_cpu)
    return;

  bool has_position = find_position (self, thread, turn_start, cpu, &position);
  int memory = gprof_proc_open ("/proc/self/mem");
  const void *timed_source = get_source (find_timed (&thread->loop, 0));

  fetch_record (memory, &thread->loop, &record);
  if (has_position || record.source != self->recorded_source || timed_source != self->timed_source)
    {
      self->source = NULL;
      self->name = (GprofCulpritName){ 0 };
      self->recorded_source = record.source;
      self->timed_source = timed_source;
      self->kind = judge (self, memory, &thread->loop, record, position);
    }
  if (memory >= 0)
    gprof_proc_close (memory);
}
