/* Lays one thread's samples side by side. A tick stands for the CPU time since the last one, and an
 * inspection for the time off the CPU since the last one, so their amounts are right but their spans cross. A
 * tick's moment is known, and it stays. The rest go to the latest time that is free, but no stack goes far
 * from where it was seen. */

#include "gprof-decoder-private.h"

/* The kernel's slowest tick. A longer sample is not true to its moment. */
#define LONGEST_TICK (10 * GPROF_MS)
/* A wait's last twentieth may be the error of the ticks beside it, and is dropped where they leave no room.
 */
#define WAIT_ERROR_DIVISOR 20

/* In the order in which they get their places. */
typedef enum
{
  RANK_TICK,
  RANK_SLEEP,
  RANK_LATE_TICK,
  RANK_CPU_WAIT,
  RANK_UNSAMPLED,
  N_RANKS,
} Rank;

static Rank
get_rank (const GprofPendingSample *pending)
{
  if (pending->activity == GPROF_ACTIVITY_UNSAMPLED_WAIT)
    return RANK_UNSAMPLED;
  if (pending->sample.state != GPROF_SAMPLE_RUNNING)
    return pending->sample.state == GPROF_SAMPLE_RUNNABLE ? RANK_CPU_WAIT : RANK_SLEEP;
  if (pending->activity != GPROF_ACTIVITY_RUNNING)
    return RANK_UNSAMPLED;
  return pending->sample.duration <= LONGEST_TICK ? RANK_TICK : RANK_LATE_TICK;
}

static void
add_part (GprofArray *placed, GprofPendingSample pending, gint64 end, gint64 duration)
{
  GprofSample *sample = &pending.sample;

  /* Zero would say that the loop is polling. */
  if (sample->event_delay != GPROF_NONE && sample->event_delay != 0)
    sample->event_delay = MAX (sample->event_delay - (sample->time - end) / GPROF_US, 1);
  sample->time = end;
  sample->duration = duration;
  gprof_array_append (placed, &pending, 1);
}

/* One pass from the latest sample to the earliest, among the obstacles that are already placed. */
typedef struct
{
  GprofArray all;
  const GprofArray *obstacles;
  guint next;
  gint64 free_until;
} Pass;

/* Places PENDING in parts that end after EARLIEST, and returns the time that found no room. */
static gint64
place_sample (Pass *pass, const GprofPendingSample *pending, gint64 earliest)
{
  gint64 left = pending->sample.duration;
  gint64 error = get_rank (pending) == RANK_SLEEP ? MIN (left / WAIT_ERROR_DIVISOR, LONGEST_TICK) : 0;

  while (left > 0 && pass->free_until > earliest)
    {
      const GprofPendingSample *obstacle =
          pass->next < pass->obstacles->len
              ? &gprof_array_index (pass->obstacles, GprofPendingSample, pass->next)
              : NULL;
      gint64 end = MIN (pending->sample.time, pass->free_until);
      gint64 room = obstacle != NULL ? MIN (end - obstacle->sample.time, left) : left;

      /* Durations are whole microseconds. */
      if (room < left)
        room -= room % GPROF_US;
      if (room > 0)
        {
          /* A wait's end is known only roughly, so it may take the free time after it, and stays whole. */
          gboolean is_last = left - room <= error;
          gint64 later = is_last ? MIN (left - room, pass->free_until - end) / GPROF_US * GPROF_US : 0;

          add_part (&pass->all, *pending, end + later, room + later);
          pass->free_until = end - room;
          left = is_last ? 0 : left - room;
        }
      if (left > 0 && obstacle != NULL)
        {
          gprof_array_append (&pass->all, obstacle, 1);
          pass->free_until = MIN (pass->free_until, obstacle->sample.time - obstacle->sample.duration);
          pass->next++;
        }
    }
  return left;
}

/* A tick's CPU time was spent after the tick before it. */
static gint64
find_earliest (const GprofArray *samples, guint index)
{
  if (gprof_array_index (samples, GprofPendingSample, index).activity == GPROF_ACTIVITY_RUNNING)
    while (index-- > 0)
      if (gprof_array_index (samples, GprofPendingSample, index).activity == GPROF_ACTIVITY_RUNNING)
        return gprof_array_index (samples, GprofPendingSample, index).sample.time;
  return 0;
}

/* Returns those of SAMPLES that have RANK, among those that are already PLACED. Both are the latest first. */
static GprofArray
place (GprofArray *samples, Rank rank, const GprofArray *placed)
{
  Pass pass = { GPROF_ARRAY_INIT (GprofPendingSample, samples->failed), placed, 0, G_MAXINT64 };

  for (guint i = samples->len; i-- > 0;)
    {
      GprofPendingSample *pending = &gprof_array_index (samples, GprofPendingSample, i);
      gint64 left =
          get_rank (pending) == rank ? place_sample (&pass, pending, find_earliest (samples, i)) : 0;

      /* The amount of CPU time is exact, so it goes further back without its stack. */
      if (left > 0 && rank == RANK_LATE_TICK)
        {
          pending->activity = GPROF_ACTIVITY_UNSAMPLED;
          pending->sample.stack = GPROF_NONE;
          pending->sample.duration = left;
        }
    }
  if (pass.next < placed->len)
    gprof_array_append (&pass.all, &gprof_array_index (placed, GprofPendingSample, pass.next),
                        placed->len - pass.next);
  return pass.all;
}

void
gprof_decode_remove_overlaps (GprofArray *samples)
{
  g_auto (GprofArray) all = GPROF_ARRAY_INIT (GprofPendingSample, samples->failed);

  for (guint i = samples->len; i-- > 0;)
    if (get_rank (&gprof_array_index (samples, GprofPendingSample, i)) == RANK_TICK)
      gprof_array_append (&all, &gprof_array_index (samples, GprofPendingSample, i), 1);

  for (Rank rank = RANK_TICK + 1; rank < N_RANKS; rank++)
    {
      GprofArray more = place (samples, rank, &all);

      gprof_array_clear (&all);
      all = more;
    }
  samples->len = 0;
  for (guint i = all.len; i-- > 0;)
    gprof_array_append (samples, &gprof_array_index (&all, GprofPendingSample, i), 1);
}
