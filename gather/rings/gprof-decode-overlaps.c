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
add_part (GArray *placed, GprofPendingSample pending, gint64 end, gint64 duration)
{
  GprofSample *sample = &pending.sample;

  /* Zero would say that the loop is polling. */
  if (sample->event_delay != GPROF_NONE && sample->event_delay != 0)
    sample->event_delay = MAX (sample->event_delay - (sample->time - end) / GPROF_US, 1);
  sample->time = end;
  sample->duration = duration;
  g_array_append_val (placed, pending);
}

/* Returns those of SAMPLES that have RANK, among those that are already PLACED. Both are the latest first. */
static GArray *
place (const GArray *samples, Rank rank, const GArray *placed)
{
  GArray *all = g_array_sized_new (FALSE, FALSE, sizeof (GprofPendingSample), samples->len);
  gint64 free_until = G_MAXINT64;
  guint next = 0;

  for (guint i = samples->len; i-- > 0;)
    {
      const GprofPendingSample *pending = &g_array_index (samples, GprofPendingSample, i);

      for (gint64 left = get_rank (pending) == rank ? pending->sample.duration : 0;
           left > 0 && free_until > 0;)
        {
          const GprofPendingSample *obstacle =
              next < placed->len ? &g_array_index (placed, GprofPendingSample, next) : NULL;
          gint64 end = MIN (pending->sample.time, free_until);
          gint64 room = obstacle != NULL ? MIN (end - obstacle->sample.time, left) : left;

          /* Durations are whole microseconds. */
          if (room < left)
            room -= room % GPROF_US;
          if (room > 0)
            {
              add_part (all, *pending, end, room);
              free_until = end - room;
              left -= room;
            }
          if (left > 0 && obstacle != NULL)
            {
              g_array_append_vals (all, obstacle, 1);
              free_until = MIN (free_until, obstacle->sample.time - obstacle->sample.duration);
              next++;
            }
        }
    }
  if (next < placed->len)
    g_array_append_vals (all, &g_array_index (placed, GprofPendingSample, next), placed->len - next);
  return all;
}

void
gprof_decode_remove_overlaps (GArray *samples)
{
  g_autoptr (GArray) ticks = g_array_sized_new (FALSE, FALSE, sizeof (GprofPendingSample), samples->len);

  for (guint i = samples->len; i-- > 0;)
    if (get_rank (&g_array_index (samples, GprofPendingSample, i)) == RANK_TICK)
      g_array_append_vals (ticks, &g_array_index (samples, GprofPendingSample, i), 1);

  g_autoptr (GArray) with_waits = place (samples, RANK_WAIT, ticks);
  g_clear_pointer (&ticks, g_array_unref);

  g_autoptr (GArray) all = place (samples, RANK_OTHER_CPU_TIME, with_waits);
  g_array_set_size (samples, 0);
  for (guint i = all->len; i-- > 0;)
    g_array_append_vals (samples, &g_array_index (all, GprofPendingSample, i), 1);
}
