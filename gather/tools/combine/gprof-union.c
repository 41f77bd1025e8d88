/* Unites what two captures hold of one thread or counter. */

#include "gprof-union-private.h"

#include "gather/profile/gprof-index-private.h"

typedef struct
{
  GprofSample sample;
  gboolean is_added;
} SampleRow;

static gint64
sample_start (const GprofSample *sample)
{
  return sample->time - sample->duration;
}

/* Samples are compared only within their kind. */
typedef enum
{
  KIND_TICK,      /* exact only in its time */
  KIND_UNSAMPLED, /* a span of CPU time, which may overlap a wait */
  KIND_WAIT,
} Kind;

static Kind
classify (const GprofSample *sample)
{
  return sample->state != GPROF_SAMPLE_RUNNING ? KIND_WAIT
         : sample->stack == GPROF_NONE         ? KIND_UNSAMPLED
                                               : KIND_TICK;
}

static int
compare_sample_rows (gconstpointer a, gconstpointer b)
{
  const GprofSample *first = a, *second = b;

  if (classify (first) != classify (second))
    return GPROF_COMPARE (classify (first), classify (second));
  return classify (first) == KIND_TICK ? GPROF_COMPARE (first->time, second->time)
                                       : GPROF_COMPARE (sample_start (first), sample_start (second));
}

/* The sort is stable, so among ticks of one time the kept ones come first. */
static void
unite_ticks (GArray *united, const SampleRow *rows, guint length)
{
  for (guint i = 0, unmatched = 0; i < length; i++)
    {
      if (i > 0 && rows[i].sample.time != rows[i - 1].sample.time)
        unmatched = 0;
      if (rows[i].is_added && unmatched > 0)
        {
          GprofSample *match = &g_array_index (united, GprofSample, united->len - unmatched);

          match->duration = MAX (match->duration, rows[i].sample.duration);
          unmatched--;
          continue;
        }
      unmatched += !rows[i].is_added;
      g_array_append_val (united, rows[i].sample);
    }
}

/* Captures cut spans at their edges, so a span counts only for the time that the other capture lacks. */
static void
unite_spans (GArray *united, const SampleRow *rows, guint length)
{
  gboolean last_is_added = FALSE;

  for (guint i = 0; i < length; i++)
    {
      GprofSample span = rows[i].sample;
      GprofSample *last = i > 0 ? &g_array_index (united, GprofSample, united->len - 1) : NULL;

      if (last != NULL && rows[i].is_added != last_is_added && span.time <= last->time)
        continue;
      if (last != NULL && rows[i].is_added != last_is_added && sample_start (&span) < last->time)
        {
          gboolean is_same = span.state == last->state && span.stack == last->stack;

          span.duration = span.time - (is_same ? sample_start (last) : last->time);
          g_array_set_size (united, united->len - is_same);
        }
      last_is_added = rows[i].is_added;
      g_array_append_val (united, span);
    }
}

void
gprof_unite_samples (GArray *kept, GArray *added)
{
  if (kept->len == 0 || added->len == 0)
    {
      g_array_append_vals (kept, added->data, added->len);
      return;
    }

  g_autoptr (GArray) rows = g_array_sized_new (FALSE, FALSE, sizeof (SampleRow), kept->len + added->len);
  for (guint i = 0; i < kept->len; i++)
    g_array_append_vals (rows, &(SampleRow){ g_array_index (kept, GprofSample, i) }, 1);
  for (guint i = 0; i < added->len; i++)
    g_array_append_vals (rows, &(SampleRow){ g_array_index (added, GprofSample, i), TRUE }, 1);
  g_array_sort (rows, compare_sample_rows);

  g_array_set_size (kept, 0);
  const SampleRow *next = (SampleRow *) rows->data, *end = next + rows->len;
  for (Kind kind = KIND_TICK; kind <= KIND_WAIT; kind++)
    {
      const SampleRow *first = next;

      while (next < end && classify (&next->sample) == kind)
        next++;
      (kind == KIND_TICK ? unite_ticks : unite_spans) (kept, first, next - first);
    }
}

void
gprof_join_cut_tick (GArray *samples, gint64 cut)
{
  GprofSample *all = (GprofSample *) samples->data;
  guint head = GPROF_NONE;

  for (guint i = 0; i < samples->len; i++)
    {
      if (classify (&all[i]) != KIND_TICK || all[i].time < cut)
        continue;
      if (all[i].time == cut)
        {
          head = i;
          continue;
        }
      if (head != GPROF_NONE && all[i].stack == all[head].stack && sample_start (&all[i]) < cut)
        {
          all[i].duration = MAX (all[i].duration, all[i].time - sample_start (&all[head]));
          g_array_remove_index (samples, head);
        }
      return;
    }
}

/* The ways in which two markers of one name and category can be the same event, the surest first. Payloads
 * and stacks do not decide, since they depend on the symbols that each capture found. */
typedef enum
{
  MATCH_WHOLE,
  MATCH_START,   /* one had not ended yet */
  MATCH_END,     /* one has lost its beginning */
  MATCH_OVERLAP, /* both */
  N_MATCHES,
} Match;

static gboolean
is_unfinished (const GprofUnionMarker *row)
{
  return row->marker.phase == GPROF_MARKER_UNFINISHED;
}

static gboolean
lacks_beginning (const GprofUnionMarker *row)
{
  return row->may_be_clipped || row->marker.phase == GPROF_MARKER_ORPHAN;
}

static gboolean
is_candidate (Match match, const GprofUnionMarker *row)
{
  if (match == MATCH_OVERLAP)
    return is_unfinished (row) || row->may_be_clipped;
  return match == MATCH_WHOLE || row->marker.phase != GPROF_MARKER_INSTANT;
}

/* Whether PART, of the same key as OTHER, is OTHER with something missing. */
static gboolean
is_part_of (Match match, const GprofUnionMarker *part, const GprofUnionMarker *other)
{
  switch (match)
    {
    case MATCH_START:
      return is_unfinished (part) && other->marker.phase != GPROF_MARKER_ORPHAN &&
             part->marker.end <= other->marker.end;
    case MATCH_END:
      return lacks_beginning (part) && part->marker.start >= other->marker.start;
    case MATCH_OVERLAP:
      return part->may_be_clipped && is_unfinished (other) && other->marker.start <= part->marker.start &&
             part->marker.start <= other->marker.end;
    default:
      return TRUE;
    }
}

static gboolean
is_same_event (Match match, const GprofUnionMarker *a, const GprofUnionMarker *b)
{
  return g_str_equal (a->marker.name, b->marker.name) &&
         g_str_equal (a->marker.category, b->marker.category) &&
         (is_part_of (match, a, b) || is_part_of (match, b, a));
}

static void
join_markers (GprofUnionMarker *kept, const GprofUnionMarker *added)
{
  const GprofUnionMarker *head = added->marker.start < kept->marker.start ? added : kept;
  const GprofUnionMarker *tail =
      is_unfinished (kept) && (!is_unfinished (added) || added->marker.end > kept->marker.end) ? added : kept;
  GprofUnionMarker whole = tail->marker.phase == GPROF_MARKER_ORPHAN ? *head : *tail;

  whole.marker.start = head->marker.start;
  whole.may_be_clipped = head->may_be_clipped;
  *kept = whole;
}

static guint32
number_key (GprofIndex *keys, Match match, const GprofMarker *marker)
{
  const guint64 key[] = {
    (guint64) g_str_hash (marker->name) << 32 | g_str_hash (marker->category),
    match == MATCH_WHOLE || match == MATCH_START ? marker->start : 0,
    match == MATCH_WHOLE || match == MATCH_END ? marker->end : 0,
    match == MATCH_WHOLE ? marker->phase : 0,
  };

  return gprof_index_add (keys, key);
}

/* Joins what it can of ADDED to the markers of KEPT that are not yet TAKEN, and leaves the rest in ADDED. */
static void
match_markers (Match match, GArray *kept, guint8 *taken, GArray *added)
{
  GprofUnionMarker *known = (GprofUnionMarker *) kept->data;
  g_auto (GprofIndex) keys = GPROF_INDEX_INIT (4);
  /* For each key, a chain of the candidates that have it: their indices plus one. */
  g_autofree guint32 *heads = g_new0 (guint32, (gsize) kept->len + added->len);
  g_autofree guint32 *links = g_new0 (guint32, kept->len);
  guint n_left = 0;

  for (guint i = kept->len; i-- > 0;)
    if (!taken[i] && is_candidate (match, &known[i]))
      {
        guint32 *head = &heads[number_key (&keys, match, &known[i].marker)];

        links[i] = *head;
        *head = i + 1;
      }

  for (guint i = 0; i < added->len; i++)
    {
      const GprofUnionMarker *row = &g_array_index (added, GprofUnionMarker, i);
      guint32 *link = is_candidate (match, row) ? &heads[number_key (&keys, match, &row->marker)] : NULL;

      while (link != NULL && *link != 0 && !is_same_event (match, &known[*link - 1], row))
        link = &links[*link - 1];
      if (link == NULL || *link == 0)
        {
          g_array_index (added, GprofUnionMarker, n_left++) = *row;
          continue;
        }
      join_markers (&known[*link - 1], row);
      taken[*link - 1] = TRUE;
      *link = links[*link - 1];
    }
  g_array_set_size (added, n_left);
}

void
gprof_unite_markers (GArray *kept, GArray *added)
{
  g_autofree guint8 *taken = g_new0 (guint8, kept->len);

  for (Match match = 0; match < N_MATCHES && kept->len > 0 && added->len > 0; match++)
    match_markers (match, kept, taken, added);
  g_array_append_vals (kept, added->data, added->len);
}

void
gprof_unite_readings (GArray *kept, GArray *added)
{
  g_autoptr (GArray) earlier = g_array_copy (kept);
  const GprofUnionReading *a = (GprofUnionReading *) earlier->data, *b = (GprofUnionReading *) added->data;

  g_array_set_size (kept, 0);
  for (guint i = 0, j = 0; i < earlier->len || j < added->len;)
    {
      int order = i == earlier->len ? 1 : j == added->len ? -1 : GPROF_COMPARE (a[i].time, b[j].time);

      g_array_append_vals (kept, order <= 0 ? &a[i] : &b[j], 1);
      i += order <= 0;
      j += order >= 0;
    }
}
