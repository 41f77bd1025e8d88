/* Turns what a loop had not yet written, its latest sums and a starvation that goes on, into markers. */

#include "gprof-decoder-private.h"
#include "libgprof/recorder/gprof-schemas.h"

static const char *
keep_name (GprofDecoder *self, const char name[GPROF_SOURCE_NAME_SIZE])
{
  g_autofree char *text = g_strndup (name, GPROF_SOURCE_NAME_SIZE);

  return gprof_builder_keep (self->builder, text, strlen (text) + 1);
}

static void
decode_sum (GprofDecoder *self, GprofDecodedThread *thread, const GprofDispatchSum *sum)
{
  /* The entry was copied before the records, which may have the sum too. */
  if (sum->start <= 0 || sum->start >= MIN (sum->end, self->until) || sum->end > GPROF_MAX_TIME ||
      sum->end <= thread->summed_until || sum->time < 0 || sum->count <= 0)
    return;

  const GprofValue values[] = { { .text = keep_name (self, sum->source) },
                                { .text = "" },
                                { .integer = sum->count },
                                { .integer = MIN (sum->time, MIN (sum->end, self->until) - sum->start) } };
  gprof_decode_add_loop_marker (self, thread,
                                (GprofMarker){ GPROF_NAME_DISPATCHES, GPROF_CATEGORY_LOOP, sum->start,
                                               MIN (sum->end, self->until), GPROF_MARKER_INTERVAL,
                                               .values = values },
                                GPROF_SCHEMA_DISPATCHES, sum->callback);
}

static void
decode_starvation (GprofDecoder *self, GprofDecodedThread *thread, const GprofOpenStarvation *open)
{
  if (open->start <= thread->last_starvation_start || open->start >= MIN (open->end, self->until))
    return;

  /* Otherwise the loop was left, or has stalled. */
  gboolean goes_on = self->until - open->end < self->ring->header.stall_threshold;
  const GprofValue values[] = { { .text = keep_name (self, open->source) },
                                { .text = "" },
                                { .text = keep_name (self, open->waiter) },
                                { .integer = open->priority } };
  gprof_decode_add_loop_marker (self, thread,
                                (GprofMarker){ GPROF_NAME_STARVATION, GPROF_CATEGORY_LOOP, open->start,
                                               goes_on ? self->until : open->end,
                                               goes_on ? GPROF_MARKER_UNFINISHED : GPROF_MARKER_INTERVAL,
                                               .values = values },
                                GPROF_SCHEMA_STARVATION, open->callback);
}

void
gprof_decode_open_loop (GprofDecoder *self, GprofDecodedThread *thread)
{
  const GprofRingCopy *ring = self->ring;

  for (guint32 i = 0; i < ring->n_sums; i++)
    if (ring->sums[i].thread == thread->info.serial)
      decode_sum (self, thread, &ring->sums[i].sum);
  for (guint32 i = 0; i < ring->n_starvations; i++)
    if (ring->starvations[i].thread == thread->info.serial)
      decode_starvation (self, thread, &ring->starvations[i].starvation);
}
