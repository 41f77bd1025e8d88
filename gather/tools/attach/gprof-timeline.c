/* Turns a thread's observations into samples, stalls and waits. The scheduler's clocks say exactly how much
 * of the time between two observations was on a CPU. The later one gives a stack to the kind of time that it
 * saw, and the other kind takes the stack of a recent one that saw that. */

#include "gprof-timeline-private.h"

#include "gather/rings/gprof-decoder-private.h"
#include "libgprof/recorder/gprof-awaited.h"
#include "libgprof/recorder/gprof-schemas.h"

/* For how many intervals a stack stands in for time that was not seen. */
#define MEMORY_INTERVALS 20

typedef struct
{
  GprofMarkerKind kind;
  gint64 start;
  gint64 end;
  gboolean is_unfinished;
  guint32 callback;
  GprofAwaited awaited; /* of a stall, the name is its source's */
} Marker;

typedef struct
{
  gint64 start; /* zero outside of one */
  gint64 noted_start;
  guint n_observations;
  gboolean is_unproven;
  gint64 work_start;
  gint64 longest_time;
  GprofLoopSpot longest;
} Turn;

struct _GprofTimeline
{
  GprofTimelineContext *context;
  GArray *samples;
  GArray *markers;
  gint64 cpu; /* up to where the clock has been accounted for */

  gboolean has_observed;
  GprofRemoteObservation last;
  GprofRemoteObservation latest[2]; /* by is_running */
  Turn turn;
  gint64 wait_start;
  GprofAwaited awaited;
  gint64 stop_start;
};

GprofTimeline *
gprof_timeline_new (GprofTimelineContext *context, gint64 start, gint64 cpu, gint64 run_delay)
{
  GprofTimeline *self = g_new0 (GprofTimeline, 1);

  self->context = context;
  self->samples = g_array_new (FALSE, FALSE, sizeof (GprofSample));
  self->markers = g_array_new (FALSE, FALSE, sizeof (Marker));
  self->cpu = cpu;
  self->last = (GprofRemoteObservation){ start, cpu, run_delay, .stack = GPROF_NONE };
  return self;
}

void
gprof_timeline_free (GprofTimeline *self)
{
  g_array_unref (self->samples);
  g_array_unref (self->markers);
  g_free (self);
}

static void
add_sample (GprofTimeline *self, GprofSample sample)
{
  GprofSample *last =
      self->samples->len > 0 ? &g_array_index (self->samples, GprofSample, self->samples->len - 1) : NULL;

  sample.time -= self->context->origin;
  if (last == NULL || sample.state == GPROF_SAMPLE_RUNNING || last->state != sample.state ||
      last->stack != sample.stack || last->time != sample.time - sample.duration ||
      (self->turn.start != 0 && last->time <= self->turn.start - self->context->origin) ||
      sample.event_delay < last->event_delay)
    g_array_append_val (self->samples, sample);
  else
    {
      sample.duration += last->duration;
      *last = sample;
    }
}

/* Adds DURATION from *TIME on, which it moves. SEEN gives the stack, and may be NULL. */
static void
add_time (GprofTimeline *self, gint64 *time, gint64 duration, GprofSampleState state,
          const GprofRemoteObservation *seen)
{
  GprofBuilder *builder = self->context->builder;
  GprofLoopPlace place = seen != NULL ? seen->loop.place : self->last.loop.place;

  if (duration <= 0)
    return;
  *time += duration;
  if (state == GPROF_SAMPLE_BLOCKED && seen != NULL && place == GPROF_LOOP_IDLE)
    state = GPROF_SAMPLE_IDLE;

  gint64 delay = state == GPROF_SAMPLE_IDLE ? 0 : self->turn.start != 0 ? *time - self->turn.start : duration;
  GprofSample sample = { *time, duration, seen != NULL ? seen->stack : GPROF_NONE,
                         place != GPROF_LOOP_OUTSIDE || self->turn.start != 0
                             ? MIN (delay / GPROF_US, GPROF_NONE - 1)
                             : GPROF_NONE,
                         state };
  GprofWaitKind wait = state == GPROF_SAMPLE_IDLE      ? GPROF_WAIT_IDLE
                       : state == GPROF_SAMPLE_BLOCKED ? GPROF_WAIT_BLOCKED
                                                       : GPROF_WAIT_CPU;
  if (state != GPROF_SAMPLE_RUNNING)
    sample.stack = gprof_builder_add_stack (
        builder, sample.stack,
        gprof_builder_add_wait_frame (builder, wait, seen != NULL ? seen->system_call : NULL));
  add_sample (self, sample);
}

static void
add_marker (GprofTimeline *self, const Marker *marker)
{
  if (marker->end > marker->start)
    g_array_append_vals (self->markers, marker, 1);
}

/* The last observation's work has gone on until TIME. */
static void
weigh_work (GprofTimeline *self, gint64 time)
{
  if (time - self->turn.work_start <= self->turn.longest_time)
    return;
  self->turn.longest_time = time - self->turn.work_start;
  self->turn.longest = self->last.loop;
}

static void
end_turn (GprofTimeline *self, gint64 time, gboolean is_unfinished)
{
  GprofTimelineContext *context = self->context;
  Turn *turn = &self->turn;

  weigh_work (self, time);
  if (turn->start != 0 && context->stall_threshold != 0 && time - turn->start > context->stall_threshold &&
      turn->n_observations > 1)
    {
      const GprofLoopSpot *culprit = is_unfinished ? &self->last.loop : &turn->longest;
      Marker stall = { GPROF_MARKER_KIND_STALL, turn->start, time, is_unfinished, culprit->callback };

      g_strlcpy (stall.awaited.name, culprit->source, sizeof stall.awaited.name);
      add_marker (self, &stall);
      context->n_unproven_stalls += turn->is_unproven;
      context->first_stall_start = context->first_stall_start ?: turn->noted_start;
    }
  *turn = (Turn){ 0 };
}

static void
end_wait (GprofTimeline *self, gint64 time, gboolean is_unfinished)
{
  if (self->awaited.kind != GPROF_AWAITED_NOTHING)
    add_marker (self, &(Marker){ GPROF_MARKER_KIND_WAIT, self->wait_start, time, is_unfinished, GPROF_NONE,
                                 self->awaited });
  self->awaited.kind = GPROF_AWAITED_NOTHING;
  self->wait_start = time;
}

static void
end_stop (GprofTimeline *self, gint64 time, gboolean is_unfinished)
{
  if (self->stop_start != 0)
    add_marker (self,
                &(Marker){ GPROF_MARKER_KIND_STOPPED, self->stop_start, time, is_unfinished, GPROF_NONE });
  self->stop_start = 0;
}

static gboolean
is_still_awaited (const GprofTimeline *self, const GprofAwaited *awaited)
{
  return awaited != NULL && awaited->kind == self->awaited.kind && awaited->holder == self->awaited.holder;
}

/* A turn leaves no trace but GLib's note of the time, which is taken only in a context that has a timeout. */
static gboolean
is_same_turn (const GprofLoopSpot *earlier, const GprofLoopSpot *later)
{
  if (earlier->place != GPROF_LOOP_IN_TURN || later->place != GPROF_LOOP_IN_TURN)
    return FALSE;
  if (earlier->is_time_fresh)
    return later->is_time_fresh && later->time == earlier->time;
  return later->work != 0 && later->work == earlier->work &&
         (later->is_time_fresh || later->time == earlier->time);
}

/* The observation whose stack stands for the kind of time that SEEN did not see, or NULL. */
static const GprofRemoteObservation *
find_stand_in (const GprofTimeline *self, const GprofRemoteObservation *seen, gboolean is_in_same_turn)
{
  const GprofRemoteObservation *other = &self->latest[!seen->is_running];

  if (other->time == 0 || self->last.time - other->time > MEMORY_INTERVALS * self->context->interval ||
      (is_in_same_turn && other->time < self->turn.start))
    return NULL;
  return other;
}

static void
add_work (GprofTimeline *self, gint64 *time, gint64 runnable, gint64 running,
          const GprofRemoteObservation *seen)
{
  add_time (self, time, runnable, GPROF_SAMPLE_RUNNABLE, seen);
  add_time (self, time, running, GPROF_SAMPLE_RUNNING, seen);
}

static void
follow_turn (GprofTimeline *self, const GprofRemoteObservation *seen, gint64 time, gboolean goes_on)
{
  Turn *turn = &self->turn;

  if (goes_on && seen->loop.work != self->last.loop.work)
    {
      weigh_work (self, time);
      turn->work_start = time;
    }
  if (!goes_on)
    end_turn (self, time, FALSE);
  if (!goes_on && seen->loop.place == GPROF_LOOP_IN_TURN)
    *turn = (Turn){ time, !self->has_observed && seen->loop.is_time_fresh ? seen->loop.time : 0,
                    .work_start = time };
  turn->is_unproven |= goes_on && !self->last.loop.is_time_fresh;
  turn->n_observations++;
}

void
gprof_timeline_observe (GprofTimeline *self, const GprofRemoteObservation *seen, const GprofAwaited *awaited)
{
  const GprofRemoteObservation *last = &self->last;
  gint64 time = last->time, window = MAX (seen->time - time, 0);
  /* A clock that is read late gives its surplus to the next window. */
  gint64 running = CLAMP (seen->cpu - self->cpu, 0, window), off_cpu = window - running;
  /* Without a sleep, the rest went to the scheduler, a hypervisor or our own stop. */
  gboolean stayed_awake = !seen->has_slept && seen->is_running && (last->is_running || !self->has_observed);
  gint64 runnable = stayed_awake ? off_cpu : CLAMP (seen->run_delay - last->run_delay, 0, off_cpu);
  gboolean goes_on = is_same_turn (&last->loop, &seen->loop);
  const GprofRemoteObservation *stand_in = find_stand_in (self, seen, goes_on);

  self->cpu += running;
  /* What was not seen comes first. It belongs to the last turn if that was seen doing the like. */
  if (!goes_on && last->is_running == seen->is_running)
    end_turn (self, time, FALSE);
  if (seen->is_running)
    add_time (self, &time, off_cpu - runnable, GPROF_SAMPLE_BLOCKED, stand_in);
  else
    add_work (self, &time, runnable, running, stand_in);

  follow_turn (self, seen, time, goes_on);
  /* A thread that waits for the GIL wakes every 5 ms to ask for it. */
  if (!is_still_awaited (self, awaited))
    end_wait (self, time, FALSE);
  if (awaited != NULL)
    self->awaited = *awaited;
  if (!seen->is_stopped)
    end_stop (self, time, FALSE);
  else if (self->stop_start == 0)
    self->stop_start = time;

  if (seen->is_running)
    add_work (self, &time, runnable, running, seen);
  else
    add_time (self, &time, off_cpu - runnable, GPROF_SAMPLE_BLOCKED, seen);
  self->last = *seen;
  self->last.time = time;
  self->latest[seen->is_running] = self->last;
  self->has_observed = TRUE;
}

void
gprof_timeline_extend (GprofTimeline *self, gint64 time, const GprofAwaited *awaited)
{
  /* A lock can pass from one thread to another while ours sleeps on. Each holder gets a marker. */
  if (self->awaited.kind != GPROF_AWAITED_NOTHING && !is_still_awaited (self, awaited))
    end_wait (self, self->last.time, FALSE);
  if (awaited != NULL)
    self->awaited = *awaited;
  add_time (self, &self->last.time, time - self->last.time, GPROF_SAMPLE_BLOCKED, &self->last);
  self->latest[FALSE].time = self->last.time;
  self->turn.n_observations++;
}

void
gprof_timeline_add_unsampled (GprofTimeline *self, gint64 time, gint64 cpu)
{
  add_sample (self, (GprofSample){ time, cpu, GPROF_NONE, GPROF_NONE, GPROF_SAMPLE_RUNNING });
}

void
gprof_timeline_settle_cpu (GprofTimeline *self, gint64 time, gint64 cpu)
{
  if (cpu - self->cpu >= GPROF_US)
    gprof_timeline_add_unsampled (self, time, cpu - self->cpu);
}

gint64
gprof_timeline_measure_turn (const GprofTimeline *self)
{
  return self->turn.start != 0 ? self->last.time - self->turn.start : 0;
}

void
gprof_timeline_end (GprofTimeline *self, gint64 time, gboolean has_ended)
{
  time = has_ended ? self->last.time : time;
  end_turn (self, time, !has_ended);
  end_wait (self, time, !has_ended);
  end_stop (self, time, !has_ended);
}

static void
write_wait (GprofTimeline *self, guint32 thread, GprofMarker row, const GprofAwaited *awaited)
{
  GprofBuilder *builder = self->context->builder;
  GprofProfile *profile = gprof_builder_peek (builder);
  GprofRawValue values[GPROF_MAX_AWAITED_FIELDS];
  const GprofValue flow = { ++self->context->n_flows };

  row.name = GPROF_NAME_WAIT;
  row.category = GPROF_CATEGORY_WAITS;
  row.schema = gprof_decode_schema (builder, gprof_awaited_fill (awaited, flow.integer, values)->schema);
  row.values = (const GprofValue *) values;
  gprof_builder_add_marker (builder, thread, &row);

  for (guint32 i = 0; awaited->holder != 0 && i < gprof_profile_get_n_threads (profile); i++)
    {
      const GprofThread *holder = gprof_profile_get_thread (profile, i);
      gint64 end = MIN (row.end, holder->end);

      if (holder->tid == awaited->holder && holder->start <= row.end && holder->end >= row.start)
        gprof_builder_add_marker (
            builder, i,
            &(GprofMarker){ GPROF_NAME_AWAITED, GPROF_CATEGORY_WAITS, end, end, GPROF_MARKER_INSTANT,
                            GPROF_NONE, gprof_decode_schema (builder, GPROF_SCHEMA_AWAITED), &flow });
    }
}

void
gprof_timeline_write (GprofTimeline *self, guint32 thread)
{
  GprofBuilder *builder = self->context->builder;
  gboolean is_main = gprof_profile_get_thread (gprof_builder_peek (builder), thread)->is_main;

  for (guint i = 0; i < self->samples->len; i++)
    gprof_builder_add_sample (builder, thread, &g_array_index (self->samples, GprofSample, i));
  for (guint i = 0; i < self->markers->len; i++)
    {
      const Marker *marker = &g_array_index (self->markers, Marker, i);
      const GprofValue stall[] = { { .text = marker->awaited.name }, { .text = "" }, { 0 } };
      GprofMarker row = { GPROF_NAME_STOPPED,
                          GPROF_CATEGORY_PROFILER,
                          marker->start - self->context->origin,
                          marker->end - self->context->origin,
                          marker->is_unfinished ? GPROF_MARKER_UNFINISHED : GPROF_MARKER_INTERVAL,
                          marker->callback,
                          GPROF_NONE };

      if (marker->kind == GPROF_MARKER_KIND_WAIT)
        write_wait (self, thread, row, &marker->awaited);
      else if (marker->kind == GPROF_MARKER_KIND_STALL)
        gprof_builder_add_marker (builder, thread,
                                  &(GprofMarker){ GPROF_NAME_STALL, GPROF_CATEGORY_LOOP, row.start, row.end,
                                                  row.phase, row.stack,
                                                  gprof_decode_schema (builder, GPROF_SCHEMA_STALL), stall });
      else if (is_main)
        gprof_builder_add_marker (builder, thread, &row);
    }
}
