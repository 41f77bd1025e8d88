/* Lays one thread's samples side by side. A tick stands for the CPU time since the last one, and a look for
 * the time off the CPU since the last look, so their amounts are right but their spans cross. A tick's moment
 * is known, and it stays. The rest keep their amounts, and go to the latest time that is free. */

#include "gprof-decoder-private.h"

/* The kernel's slowest tick. A longer sample is not true to its moment. */
#define LONGEST_TICK (10 * GPROF_MS)

/* In the order in which they get their places. */
typedef enum
{
  RANK_TICK,
  RANK_WAIT,
  RANK_OTHER_CPU_TIME,
} Rank;

static Rank
get_rank (const GprofPendingSample *pending)
{
  if (pending->sample.state != GPROF_SAMPLE_RUNNING)
    return RANK_WAIT;
  return pending->activity == GPROF_ACTIVITY_RUNNING && pending->sample.duration <= LONGEST_TICK
             ? RANK_TICK
             : RANK_OTHER_CPU_TIME;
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

/* Returns those of SAMPLES that have RANK, among those that are already PLACED. Both are the latest first. */
static GprofArray
place (const GprofArray *samples, Rank rank, const GprofArray *placed)
{
  GprofArray all = GPROF_ARRAY_INIT (GprofPendingSample, samples->failed);
  gint64 free_until = G_MAXINT64;
  guint next = 0;

  for (guint i = samples->len; i-- > 0;)
    {
      const GprofPendingSample *pending = &gprof_array_index (samples, GprofPendingSample, i);

      for (gint64 left = get_rank (pending) == rank ? pending->sample.duration : 0;
           left > 0 && free_until > 0;)
        {
          const GprofPendingSample *obstacle =
              next < placed->len ? &gprof_array_index (placed, GprofPendingSample, next) : NULL;
          gint64 end = MIN (pending->sample.time, free_until);
          gint64 room = obstacle != NULL ? MIN (end - obstacle->sample.time, left) : left;

          /* Durations are whole microseconds. */
          if (room < left)
            room -= room % GPROF_US;
          if (room > 0)
            {
              add_part (&all, *pending, end, room);
              free_until = end - room;
              left -= room;
            }
          if (left > 0 && obstacle != NULL)
            {
              gprof_array_append (&all, obstacle, 1);
              free_until = MIN (free_until, obstacle->sample.time - obstacle->sample.duration);
              next++;
            }
        }
    }
  if (next < placed->len)
    gprof_array_append (&all, &gprof_array_index (placed, GprofPendingSample, next), placed->len - next);
  return all;
}

void
gprof_decode_remove_overlaps (GprofArray *samples)
{
  g_auto (GprofArray) ticks = GPROF_ARRAY_INIT (GprofPendingSample, samples->failed);

  for (guint i = samples->len; i-- > 0;)
    if (get_rank (&gprof_array_index (samples, GprofPendingSample, i)) == RANK_TICK)
      gprof_array_append (&ticks, &gprof_array_index (samples, GprofPendingSample, i), 1);

  g_auto (GprofArray) with_waits = place (samples, RANK_WAIT, &ticks);
  gprof_array_clear (&ticks);

  g_auto (GprofArray) all = place (samples, RANK_OTHER_CPU_TIME, &with_waits);
  gprof_array_clear (&with_waits);
  samples->len = 0;
  for (guint i = all.len; i-- > 0;)
    gprof_array_append (samples, &gprof_array_index (&all, GprofPendingSample, i), 1);
}
