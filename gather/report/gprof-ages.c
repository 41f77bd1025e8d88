/* Tells a leak from a cache or a start-up cost by when the survivors were allocated. A leak leaves about as
 * much from each part of the run. A start-up cost is all old, a cache that has filled has nothing new, and
 * one that evicts has nothing old. */

#include "gprof-ages-private.h"

#include <glib/gi18n-lib.h>

#define SECOND G_GINT64_CONSTANT (1000000000)
#define WARM_UP_SHARE 0.25
#define MIN_LENGTH (SECOND * 3 / 4)
/* Growth that began late must have lasted this long, or for a quarter of the time. */
#define LONG_ENOUGH (60 * SECOND)
/* The user stops the action that leaks some time before the capture. */
#define MAX_QUIET_SHARE 0.2
#define N_PARTS 4
#define MIN_SHARE_OF_USUAL 0.3
/* A cache that evicts at random has blocks of every age, but ever fewer of the old. */
#define MIN_OLD_TO_NEW 0.5
#define NEARLY_ALL 0.9

static const struct
{
  const char *id;
  const char *words;
} patterns[] = {
  [GPROF_PATTERN_GROWING] = { "growing", N_ ("keeps growing") },
  [GPROF_PATTERN_REPLACING] = { "replacing", N_ ("may replace older") },
  [GPROF_PATTERN_EARLY] = { "early", N_ ("from the start") },
  [GPROF_PATTERN_SETTLED] = { "settled", N_ ("stopped growing") },
  [GPROF_PATTERN_RECENT] = { "recent", N_ ("all recent") },
  [GPROF_PATTERN_UNCLEAR] = { "unclear", N_ ("unclear") },
  [GPROF_PATTERN_FREED] = { "freed", N_ ("all freed") },
};

const char *
gprof_pattern_get_id (GprofPattern pattern)
{
  return patterns[pattern].id;
}

const char *
gprof_pattern_describe (GprofPattern pattern)
{
  return _ (patterns[pattern].words);
}

static gint64
get_length (GprofSpan span)
{
  return span.end - span.start;
}

GprofWatch
gprof_watch_new (const GprofHeap *heap, gint64 startup_end)
{
  gint64 warm_up_end = heap->start + (gint64) (WARM_UP_SHARE * (heap->end - heap->start));

  return (GprofWatch){ { heap->start, heap->end }, MAX (warm_up_end, startup_end) };
}

gboolean
gprof_watch_is_long_enough (const GprofWatch *self)
{
  return self->span.end - self->warm_up_end >= MIN_LENGTH;
}

/* Adds the survivors since SPAN's start to N_PARTS equal PARTS of it, and returns their count. */
static guint64
sum_parts (const GArray *survivors, GprofSpan span, double *parts, guint n_parts)
{
  guint64 count = 0;

  for (guint i = 0; i < survivors->len; i++)
    {
      const GprofSurvivor *survivor = &g_array_index (survivors, GprofSurvivor, i);
      double place = (double) (survivor->time - span.start) / MAX (get_length (span), 1);

      if (survivor->time < span.start)
        continue;
      parts[(guint) MIN (place * n_parts, n_parts - 1)] += survivor->amount;
      count += survivor->count;
    }
  return count;
}

static gboolean
grows_in (const GArray *survivors, GprofSpan span, guint min_count, gboolean keeps_all, GprofAges *ages)
{
  double parts[N_PARTS] = { 0 }, sum = 0, least = G_MAXDOUBLE, most = 0;

  if (get_length (span) < MIN_LENGTH || sum_parts (survivors, span, parts, N_PARTS) < min_count)
    return FALSE;
  for (guint i = 0; i < N_PARTS; i++)
    {
      sum += parts[i];
      least = MIN (least, parts[i]);
      most = MAX (most, parts[i]);
    }

  /* The largest part may hold a single step, or what is merely still in use. */
  double usual = (sum - most) / (N_PARTS - 1);
  if (least <= MIN_SHARE_OF_USUAL * usual || (!keeps_all && parts[0] < MIN_OLD_TO_NEW * parts[N_PARTS - 2]))
    return FALSE;

  ages->per_second = (most > 2 * usual ? N_PARTS * usual : sum) / get_length (span) * SECOND;
  ages->since = span.start;
  return TRUE;
}

static gboolean
grows (const GArray *survivors, const GprofWatch *watch, guint min_count, gboolean keeps_all, GprofAges *ages)
{
  gint64 length = get_length (watch->span);
  gint64 first = g_array_index (survivors, GprofSurvivor, 0).time;
  gint64 last = g_array_index (survivors, GprofSurvivor, survivors->len - 1).time;
  GprofSpan own = { watch->warm_up_end, last };

  /* Only where nothing is freed does a lack of old blocks mean that the growth began late. */
  for (guint i = survivors->len;
       keeps_all && i-- > 0 && g_array_index (survivors, GprofSurvivor, i).time >= watch->warm_up_end;)
    own.start = g_array_index (survivors, GprofSurvivor, i).time;

  return watch->span.end - last <= MAX_QUIET_SHARE * (watch->span.end - MAX (first, watch->span.start)) &&
         get_length (own) >= MIN (length / 4, LONG_ENOUGH) &&
         grows_in (survivors, own, min_count, keeps_all, ages);
}

GprofAges
gprof_ages_measure (const GArray *survivors, const GprofWatch *watch, guint min_count, gboolean keeps_all)
{
  GprofAges self = { GPROF_PATTERN_FREED };
  double all = 0, early = 0, new_half = 0, new_quarter = 0;
  gint64 length = get_length (watch->span);

  if (survivors->len == 0)
    return self;

  sum_parts (survivors, watch->span, self.parts, GPROF_N_AGES);
  for (guint i = 0; i < survivors->len; i++)
    {
      const GprofSurvivor *survivor = &g_array_index (survivors, GprofSurvivor, i);

      all += survivor->amount;
      early += survivor->time <= watch->warm_up_end ? survivor->amount : 0;
      new_half += survivor->time > watch->span.end - length / 2 ? survivor->amount : 0;
      new_quarter += survivor->time > watch->span.end - length / 4 ? survivor->amount : 0;
    }
  self.pattern = grows (survivors, watch, min_count, keeps_all, &self) ? GPROF_PATTERN_GROWING
                 : early >= NEARLY_ALL * all                           ? GPROF_PATTERN_EARLY
                 : new_quarter == 0                                    ? GPROF_PATTERN_SETTLED
                 : new_half >= NEARLY_ALL * all                        ? GPROF_PATTERN_RECENT
                                                                       : GPROF_PATTERN_UNCLEAR;
  return self;
}
