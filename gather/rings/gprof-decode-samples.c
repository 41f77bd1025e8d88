/* Turns the ring's ticks and waits into a thread's samples. */

#include "gprof-decoder-private.h"

#include <glib/gi18n-lib.h>

/* The kernel tells when a process began only to about this. */
#define BIRTH_PRECISION (10 * GPROF_MS)
#define SHORTEST_UNCOUNTED_END (20 * GPROF_MS)

G_STATIC_ASSERT ((int) GPROF_ACTIVITY_IDLE == (int) GPROF_SAMPLE_IDLE &&
                 (int) GPROF_ACTIVITY_RUNNABLE == (int) GPROF_SAMPLE_RUNNABLE);

static void
add_pending (GprofDecodedThread *thread, guint activity, gint64 time, gint64 duration, guint32 stack,
             guint32 event_delay, guint system_call)
{
  GprofSampleState state = activity == GPROF_ACTIVITY_UNSAMPLED        ? GPROF_SAMPLE_RUNNING
                           : activity == GPROF_ACTIVITY_UNSAMPLED_WAIT ? GPROF_SAMPLE_BLOCKED
                                                                       : activity;
  GprofPendingSample pending = { { time, duration, stack, event_delay, state }, system_call, activity };

  gprof_array_append (&thread->samples, &pending, 1);
}

gboolean
gprof_decode_sample (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record, guint32 stack)
{
  guint activity = gprof_take_fixed (&record->body, 1);
  guint64 microseconds = gprof_take_varint (&record->body), delay = gprof_take_varint (&record->body);
  guint system_call = gprof_take_varint (&record->body);

  if (record->body.failed || activity > GPROF_ACTIVITY_UNSAMPLED_WAIT ||
      microseconds > GPROF_MAX_TIME / GPROF_US)
    return FALSE;
  add_pending (thread, activity, record->time, microseconds * GPROF_US, stack, MIN (delay, GPROF_NONE) - 1,
               system_call);
  return TRUE;
}

/* Loading, before our constructor ran. Earlier programs of the same process have had their share of the
 * clock. */
void
gprof_decode_time_before_start (GprofDecoder *self, GprofDecodedThread *main_thread)
{
  const GprofRingHeader *header = &self->ring->header;
  gint64 span = header->start_time - self->since;
  gint64 cpu = MIN (header->cpu_before_start - self->process->main_cpu, span);

  if (header->exec_time == 0 || cpu <= 0)
    return;
  add_pending (main_thread, GPROF_ACTIVITY_UNSAMPLED, header->start_time, cpu, GPROF_NONE, GPROF_NONE, 0);

  /* The rest was spent off the CPU, for a reason that nobody saw. */
  GprofPendingSample rest = { { header->start_time - cpu, span - cpu, GPROF_NONE, GPROF_NONE,
                                GPROF_SAMPLE_BLOCKED },
                              .activity = GPROF_ACTIVITY_UNSAMPLED };
  if (rest.sample.duration > BIRTH_PRECISION)
    gprof_array_append (&main_thread->samples, &rest, 1);
}

static void
add_open_wait (GprofDecoder *self, GprofDecodedThread *thread)
{
  const GprofOpenWait *wait = &thread->entry->wait;
  gint64 end = wait->end;
  gboolean is_last = TRUE;
  guint32 stack = GPROF_NONE;

  if (wait->duration <= 0 || wait->duration > GPROF_MAX_TIME || end <= 0 || end > GPROF_MAX_TIME ||
      (wait->activity != GPROF_ACTIVITY_BLOCKED && wait->activity != GPROF_ACTIVITY_IDLE))
    return;

  for (guint i = 0; i < thread->samples.len; i++)
    {
      const GprofPendingSample *other = &gprof_array_index (&thread->samples, GprofPendingSample, i);

      /* It ended, and became a record, while the ring was being copied. */
      if (other->activity == wait->activity && other->sample.time >= end &&
          other->sample.time - other->sample.duration < end)
        return;
      is_last &= other->sample.time <= end;
    }
  if (is_last && end < self->until && self->until - end < gprof_get_longest_unseen_wait (&self->ring->header))
    end = self->until;

  for (GprofCursor cursor = { wait->stack, wait->stack + MIN (wait->stack_size, sizeof wait->stack) };
       cursor.next < cursor.end;)
    stack = gprof_decode_push_frame (self, stack, gprof_take_frame (&cursor));

  gint64 delay = wait->turn_start > 0 ? CLAMP ((end - wait->turn_start) / GPROF_US, 0, GPROF_NONE - 1) : 0;
  add_pending (thread, wait->activity, end, wait->duration + end - wait->end, stack,
               wait->turn_start != 0 ? delay : GPROF_NONE, wait->system_call);
}

static guint32
add_wait_leaf (GprofDecoder *self, const GprofPendingSample *pending)
{
  const char *system_call = gprof_name_system_call (pending->system_call - 1u);
  GprofWaitKind wait = pending->activity == GPROF_ACTIVITY_BLOCKED          ? GPROF_WAIT_BLOCKED
                       : pending->activity == GPROF_ACTIVITY_IDLE           ? GPROF_WAIT_IDLE
                       : pending->activity == GPROF_ACTIVITY_UNSAMPLED      ? GPROF_WAIT_BEFORE_START
                       : pending->activity == GPROF_ACTIVITY_UNSAMPLED_WAIT ? GPROF_WAIT_UNSAMPLED
                                                                            : GPROF_WAIT_CPU;

  return gprof_builder_add_stack (self->builder, pending->sample.stack,
                                  gprof_builder_add_wait_frame (self->builder, wait, system_call));
}

static gboolean
has_turned_since (const GprofSample *sample, gint64 time)
{
  return sample->event_delay != GPROF_NONE &&
         sample->time - (sample->event_delay + 1) * (gint64) GPROF_US > time;
}

/* An idle sample without a stack is where the thread was last seen idle. A thread that lost the CPU is where
 * it was last seen running; one that has slept since, or begun another turn of its loop, may be anywhere. */
static void
fill_missing_stacks (GprofArray *samples)
{
  guint32 running = GPROF_NONE, idle = GPROF_NONE;
  gint64 last_seen = 0;

  for (guint i = 0; i < samples->len; i++)
    {
      GprofPendingSample *pending = &gprof_array_index (samples, GprofPendingSample, i);
      GprofSample *sample = &pending->sample;

      if (pending->activity == GPROF_ACTIVITY_IDLE)
        idle = sample->stack = sample->stack != GPROF_NONE ? sample->stack : idle;
      if (pending->activity == GPROF_ACTIVITY_RUNNABLE)
        sample->stack = has_turned_since (sample, last_seen) ? GPROF_NONE : running;
      else
        {
          running = pending->activity == GPROF_ACTIVITY_RUNNING ? sample->stack : GPROF_NONE;
          last_seen = sample->time;
        }
    }
}

static gboolean
clip (const GprofDecoder *self, GprofSample *sample)
{
  /* Ticks are weighed in whole intervals, and the first may reach back a little before the start. CPU time
   * on standby comes in long pieces, the last of which ends after the capture began. */
  if (sample->state == GPROF_SAMPLE_RUNNING &&
      (sample->stack != GPROF_NONE || self->ring->header.mode != GPROF_MODE_STALLS))
    return sample->time >= self->since && sample->time <= self->until && sample->duration > 0;

  gint64 start = MAX (sample->time - sample->duration, self->since);
  sample->time = MIN (sample->time, self->until);
  sample->duration = sample->time - start;
  return sample->duration > 0;
}

/* Also when both are idle, or outside any loop. */
static gboolean
is_same_turn (const GprofSample *earlier, const GprofSample *later)
{
  gint64 growth = ((gint64) later->event_delay - earlier->event_delay) * GPROF_US;

  if (earlier->event_delay == 0 || earlier->event_delay == GPROF_NONE)
    return growth == 0;
  return ABS (later->time - earlier->time - growth) < 2 * GPROF_US;
}

static gboolean
continues (const GprofSample *earlier, const GprofSample *later)
{
  return later->state != GPROF_SAMPLE_RUNNING && later->state == earlier->state &&
         later->stack == earlier->stack &&
         ABS (later->time - later->duration - earlier->time) < 100 * GPROF_US &&
         is_same_turn (earlier, later);
}

/* Only a capture in the process itself can have the watcher catch up. */
static void
warn_of_uncounted_end (GprofDecoder *self)
{
  const GprofRingHeader *header = &self->ring->header;

  if (header->mode == GPROF_MODE_STALLS && header->stop_time == 0 && header->pause_time == 0 &&
      MAX (header->last_round, header->start_time) < self->until - SHORTEST_UNCOUNTED_END)
    gprof_builder_add_note (
        self->builder,
        &(GprofNote){
            GPROF_NOTE_WARNING, self->process->index, "uncounted-end",
            N_ ("The mode stalls counts CPU time only now and then, and the last of it is missing.") });
}

void
gprof_decode_samples_end (GprofDecoder *self, GprofDecodedThread *thread)
{
  GprofSample held = { .stack = GPROF_NONE };

  if (thread->index == self->process->main_thread)
    warn_of_uncounted_end (self);
  if (thread->entry != NULL)
    add_open_wait (self, thread);
  gprof_array_sort (&thread->samples, offsetof (GprofPendingSample, sample.time));
  fill_missing_stacks (&thread->samples);
  /* Serial 0 stands for many threads. */
  if (thread->info.serial != 0)
    gprof_decode_remove_overlaps (&thread->samples);

  for (guint i = 0; i < thread->samples.len; i++)
    {
      const GprofPendingSample *pending = &gprof_array_index (&thread->samples, GprofPendingSample, i);
      GprofSample sample = pending->sample;

      if (!clip (self, &sample))
        continue;
      if (sample.state != GPROF_SAMPLE_RUNNING)
        sample.stack = add_wait_leaf (self, pending);
      else if (thread->index == self->process->main_thread)
        self->process->main_cpu = MIN (self->process->main_cpu + sample.duration, GPROF_MAX_TIME);
      sample.time -= self->origin;

      if (held.duration > 0 && continues (&held, &sample))
        sample.duration = MIN (sample.duration + held.duration, GPROF_MAX_TIME);
      else if (held.duration > 0)
        gprof_builder_add_sample (self->builder, thread->index, &held);
      held = sample;
    }
  if (held.duration > 0)
    gprof_builder_add_sample (self->builder, thread->index, &held);
}
