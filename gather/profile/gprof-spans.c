/* Merges and searches spans of time. */

#include "gprof-spans-private.h"

/* The kernel's slowest tick, which is how seldom CPU-clock timers may fire. */
#define LONGEST_TICK 10000000

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const GprofSpan *first = a, *second = b;

  return GPROF_COMPARE (first->start, second->start);
}

void
gprof_spans_merge (GArray *spans)
{
  GprofSpan *all = (GprofSpan *) spans->data;
  guint kept = 0;

  g_array_sort (spans, compare_starts);
  for (guint i = 0; i < spans->len; i++)
    if (kept > 0 && all[i].start <= all[kept - 1].end)
      all[kept - 1].end = MAX (all[kept - 1].end, all[i].end);
    else
      all[kept++] = all[i];
  g_array_set_size (spans, kept);
}

guint
gprof_spans_find (const GArray *spans, gint64 time)
{
  guint low = 0, high = spans->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (spans, GprofSpan, middle).end < time)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

gboolean
gprof_spans_overlap (const GArray *spans, GprofSpan span)
{
  /* Spans that only touch share no time. */
  gint64 margin = span.end > span.start;
  guint index = gprof_spans_find (spans, span.start + margin);

  return index < spans->len && g_array_index (spans, GprofSpan, index).start <= span.end - margin;
}

gboolean
gprof_sample_clip (GprofSample *sample, GprofSpan span, gint64 interval)
{
  /* A tick's stack is true only at its moment. Cutting it would give a short marker's time to whatever ran
   * after the marker. */
  if (sample->state == GPROF_SAMPLE_RUNNING && sample->stack != GPROF_NONE &&
      sample->duration <= MAX (interval, LONGEST_TICK))
    return sample->time > span.start && sample->time <= span.end;

  gint64 start = MAX (sample->time - sample->duration, span.start);
  gint64 end = MIN (sample->time, span.end);

  if (sample->event_delay != GPROF_NONE)
    sample->event_delay = MAX (0, sample->event_delay - (sample->time - end) / 1000);
  sample->time = end;
  sample->duration = end - start;
  return end > start;
}
