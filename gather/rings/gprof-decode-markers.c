/* Turns the ring's markers into a profile's, and pairs the ends of intervals. */

#include "gprof-decoder-private.h"
#include "libgprof/recorder/gprof-awaited.h"
#include "libgprof/recorder/gprof-schemas.h"

/* A marker that cannot be added until the rest of the ring has been read. Its times are on the monotonic
 * clock. */
typedef struct
{
  GprofMarker marker;
  guint32 thread;
  gboolean has_begun;
  gboolean has_ended;
  gboolean lacks_names;
} HeldMarker;

typedef struct
{
  gint64 start;
  gint64 end;
} Gap;

void
gprof_decode_markers_begin (GprofDecoder *self)
{
  self->schemas = g_hash_table_new (g_str_hash, g_str_equal);
  self->interval_ids = GPROF_INDEX_INIT_FALLIBLE (1, gprof_builder_get_failed (self->builder));
  self->intervals = GPROF_ARRAY_INIT (HeldMarker, gprof_builder_get_failed (self->builder));
  self->origin_flows = GPROF_INDEX_INIT_FALLIBLE (1, gprof_builder_get_failed (self->builder));
  self->has_origin = GPROF_ARRAY_INIT (guint8, gprof_builder_get_failed (self->builder));
  self->stalls = g_array_new (FALSE, FALSE, sizeof (HeldMarker));
  self->starvations = g_array_new (FALSE, FALSE, sizeof (HeldMarker));
  self->gaps = g_array_new (FALSE, FALSE, sizeof (Gap));
}

static const char *
take_text (GprofCursor *cursor)
{
  const char *text = (const char *) cursor->next;

  return gprof_skip_bytes (cursor, strnlen (text, cursor->end - cursor->next) + 1) ? text : "";
}

static const char *
resolve (GprofDecoder *self, GprofStringRef reference, GprofCursor *cursor)
{
  return reference != 0 ? gprof_ring_copy_get_string (self->ring, reference) : take_text (cursor);
}

const char *
gprof_decode_string (GprofDecoder *self, GprofCursor *cursor)
{
  return resolve (self, gprof_take_fixed (cursor, sizeof (GprofStringRef)), cursor);
}

guint32
gprof_decode_schema (GprofBuilder *builder, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_auto (GStrv) lines = g_strsplit (valid, "\n", GPROF_MAX_FIELDS + 1);
  GprofField fields[GPROF_MAX_FIELDS];
  GprofSchema schema = { lines[0], 0, fields };

  if (schema.name == NULL)
    return GPROF_NONE;
  for (char **line = lines + 1; *line != NULL; line++)
    {
      const char *letter = strchr (GPROF_FIELD_LETTERS, **line);
      char *tab = strchr (*line, '\t');

      if (letter == NULL || tab == NULL)
        return GPROF_NONE;
      *tab = '\0';
      for (guint i = 0; i < schema.n_fields; i++)
        if (g_str_equal (fields[i].key, *line + 1))
          return GPROF_NONE;
      fields[schema.n_fields++] =
          (GprofField){ *line + 1, tab + 1, strlen (GPROF_FIELD_LETTERS) - strlen (letter) };
    }
  return gprof_builder_add_schema (builder, &schema);
}

/* TEXT lives as long as the decoder. */
static guint32
find_schema (GprofDecoder *self, const char *text)
{
  gpointer index;

  if (!g_hash_table_lookup_extended (self->schemas, text, NULL, &index))
    g_hash_table_insert (self->schemas, (gpointer) text,
                         index = GUINT_TO_POINTER (gprof_decode_schema (self->builder, text)));
  return GPOINTER_TO_UINT (index);
}

static guint
read_payload (GprofDecoder *self, GprofCursor *cursor, GprofMarker *marker, GprofValue *values)
{
  marker->schema = find_schema (self, gprof_decode_string (self, cursor));
  if (marker->schema == GPROF_NONE)
    {
      cursor->failed = TRUE;
      return 0;
    }

  const GprofSchema *schema = gprof_profile_get_schema (gprof_builder_peek (self->builder), marker->schema);
  for (guint i = 0; i < schema->n_fields; i++)
    if (schema->fields[i].type == GPROF_FIELD_STRING || schema->fields[i].type == GPROF_FIELD_PATH)
      values[i].text = take_text (cursor);
    else
      values[i].integer = gprof_take_fixed (cursor, sizeof (gint64));
  return schema->n_fields;
}

static void
add_marker (GprofDecoder *self, guint32 thread, GprofMarker marker)
{
  /* Even a suspend that is cut off moves the date. */
  if ((marker.end < self->from && !g_str_equal (marker.category, GPROF_CATEGORY_PROFILER)) ||
      *gprof_builder_get_failed (self->builder))
    return;
  marker.start -= self->origin;
  marker.end -= self->origin;
  marker.name = *marker.name != '\0' ? marker.name : "[unnamed]";
  marker.category = *marker.category != '\0' ? marker.category : "Other";
  gprof_builder_add_marker (self->builder, thread, &marker);
}

/* Also marks its end on the holder's thread, where viewers then draw an arrow to. */
static void
add_wait (GprofDecoder *self, guint32 thread, GprofMarker wait)
{
  GprofProfile *profile = gprof_builder_peek (self->builder);
  const GprofValue *tid = gprof_profile_lookup_value (profile, &wait, GPROF_KEY_HOLDER, GPROF_FIELD_INTEGER);
  const GprofValue *flow = gprof_profile_lookup_value (profile, &wait, GPROF_KEY_FLOW, GPROF_FIELD_FLOW);
  GprofDecodedThread *holder;
  GHashTableIter iter;

  add_marker (self, thread, wait);
  if (tid == NULL || flow == NULL || flow->integer == 0)
    return;
  for (g_hash_table_iter_init (&iter, self->threads);
       g_hash_table_iter_next (&iter, NULL, (gpointer *) &holder);)
    if (holder->info.tid == tid->integer && holder->index != GPROF_NONE && holder->info.start <= wait.end &&
        (holder->info.end == 0 || holder->info.end > wait.start))
      {
        gint64 end = MIN (wait.end, holder->info.end ?: wait.end);

        add_marker (self, holder->index,
                    (GprofMarker){ GPROF_NAME_AWAITED, GPROF_CATEGORY_WAITS, end, end, GPROF_MARKER_INSTANT,
                                   GPROF_NONE, find_schema (self, GPROF_SCHEMA_AWAITED), flow });
        return;
      }
}

static HeldMarker
hold (GprofDecoder *self, guint32 thread, GprofMarker marker, guint n_values)
{
  marker.values = gprof_builder_keep (self->builder, marker.values, n_values * sizeof (GprofValue));
  return (HeldMarker){ marker, thread, TRUE };
}

/* The references to its name and category, or 0. */
static guint32
get_interval_names (GprofDecoder *self, guint64 id)
{
  guint64 index = id >> GPROF_SERIAL_BITS;

  return GPOINTER_TO_UINT (g_hash_table_lookup (self->ring->interval_names, GSIZE_TO_POINTER (index)));
}

static HeldMarker *
find_interval (GprofDecoder *self, guint64 id)
{
  guint32 number = gprof_index_add_row (&self->interval_ids, &id, &self->intervals, &(HeldMarker){ 0 });

  return &gprof_array_index (&self->intervals, HeldMarker, number);
}

static void
add_interval (GprofDecoder *self, HeldMarker *held)
{
  GprofMarker marker = held->marker;

  marker.phase = !held->has_begun  ? GPROF_MARKER_ORPHAN
                 : held->has_ended ? GPROF_MARKER_INTERVAL
                                   : GPROF_MARKER_UNFINISHED;
  marker.end = MAX (marker.start, held->has_ended ? marker.end : self->until);
  self->process->losses[GPROF_LOSS_NAMES_FULL].count += held->lacks_names;
  add_marker (self, held->thread, marker);
  held->has_begun = held->has_ended = FALSE;
}

/* Its end may have been read first, from another lane's chunk. */
static void
begin_interval (GprofDecoder *self, guint64 id, HeldMarker begun)
{
  HeldMarker *held = find_interval (self, id);

  if (held->has_begun)
    add_interval (self, held);
  begun.has_ended = held->has_ended;
  begun.marker.end = held->marker.end;
  *held = begun;
}

gboolean
gprof_decode_interval_end (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record)
{
  guint64 id = gprof_take_fixed (&record->body, sizeof id);

  if (record->body.failed)
    return FALSE;

  HeldMarker *held = find_interval (self, id);
  guint32 names = get_interval_names (self, id);
  if (held->has_ended)
    add_interval (self, held);
  if (!held->has_begun)
    *held = (HeldMarker){ { gprof_ring_copy_get_string (self->ring, names >> 16),
                            gprof_ring_copy_get_string (self->ring, (GprofStringRef) names), record->time,
                            .stack = GPROF_NONE, .schema = GPROF_NONE },
                          thread->index,
                          .lacks_names = id >> GPROF_SERIAL_BITS == 0 };
  held->marker.end = record->time;
  held->has_ended = TRUE;
  return TRUE;
}

static gboolean
is_stall_so_far (const GprofMarker *marker)
{
  return g_str_equal (marker->name, GPROF_NAME_STALL_SO_FAR) &&
         g_str_equal (marker->category, GPROF_CATEGORY_LOOP);
}

/* A starvation is cut at the gaps, as a stall is. */
static void
add_or_hold (GprofDecoder *self, GprofDecodedThread *thread, GprofMarker marker, guint n_values)
{
  if (marker.phase != GPROF_MARKER_INSTANT && gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_STARVATION))
    g_array_append_vals (self->starvations, (HeldMarker[]){ hold (self, thread->index, marker, n_values) },
                         1);
  else
    add_marker (self, thread->index, marker);
}

gboolean
gprof_decode_marker (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record, guint32 stack)
{
  GprofCursor *cursor = &record->body;
  GprofMarkerShape shape = gprof_take_fixed (cursor, 1);
  guint64 id = shape == GPROF_SHAPE_BEGIN ? gprof_take_fixed (cursor, sizeof id) : 0;
  guint32 names =
      id >> GPROF_SERIAL_BITS != 0 ? get_interval_names (self, id) : gprof_take_fixed (cursor, sizeof names);
  guint64 duration = shape == GPROF_SHAPE_SPAN ? gprof_take_varint (cursor) : 0;
  GprofValue values[GPROF_MAX_FIELDS];
  GprofMarker marker = { .start = record->time - duration,
                         .end = record->time,
                         .stack = stack,
                         .schema = GPROF_NONE,
                         .values = values };

  marker.phase = shape == GPROF_SHAPE_SPAN ? GPROF_MARKER_INTERVAL : GPROF_MARKER_INSTANT;
  marker.category = resolve (self, names, cursor);
  marker.name = resolve (self, names >> 16, cursor);

  guint n_values = cursor->next < cursor->end ? read_payload (self, cursor, &marker, values) : 0;
  if (cursor->failed || shape > GPROF_SHAPE_SPAN || duration > (guint64) record->time)
    return FALSE;

  if (shape == GPROF_SHAPE_SPAN && (gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_STOPPED) ||
                                    gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_PAUSED)))
    g_array_append_vals (self->gaps, &(Gap){ marker.start, marker.end }, 1);

  if (gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_DISPATCHES))
    thread->summed_until = MAX (thread->summed_until, marker.end);
  if (gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_STARVATION))
    thread->last_starvation_start = MAX (thread->last_starvation_start, marker.start);

  if (shape == GPROF_SHAPE_SPAN && gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_WAIT))
    {
      thread->last_wait_start = MAX (thread->last_wait_start, marker.start);
      add_wait (self, thread->index, marker);
    }
  else if (shape == GPROF_SHAPE_BEGIN)
    begin_interval (self, id, hold (self, thread->index, marker, n_values));
  else if (shape == GPROF_SHAPE_SPAN &&
           (gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_STALL) || is_stall_so_far (&marker)))
    g_array_append_vals (self->stalls, (HeldMarker[]){ hold (self, thread->index, marker, n_values) }, 1);
  else if (n_values > 0 && gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_ORIGIN) &&
           marker.schema == find_schema (self, GPROF_SCHEMA_ORIGIN))
    gprof_decode_origin (self, marker);
  else
    add_or_hold (self, thread, marker, n_values);
  return TRUE;
}

void
gprof_decode_add_loop_marker (GprofDecoder *self, GprofDecodedThread *thread, GprofMarker marker,
                              const char *schema, GprofRawFrame callback)
{
  marker.stack = callback != 0 ? gprof_decode_push_frame (self, GPROF_NONE, callback) : GPROF_NONE;
  marker.schema = find_schema (self, schema);
  if (marker.schema != GPROF_NONE)
    add_or_hold (self, thread, marker,
                 gprof_profile_get_schema (gprof_builder_peek (self->builder), marker.schema)->n_fields);
}

void
gprof_decode_open_stall (GprofDecoder *self, GprofDecodedThread *thread)
{
  const GprofOpenStall *stall = &thread->entry->stall;

  if (stall->start <= 0 || stall->start >= self->until)
    return;

  g_autofree char *source = g_strndup (stall->source, sizeof stall->source);
  const GprofValue values[] = { { .text = gprof_builder_keep (self->builder, source, strlen (source) + 1) },
                                { .text = "" },
                                { stall->origin } };
  GprofMarker marker = {
    GPROF_NAME_STALL_SO_FAR,
    GPROF_CATEGORY_LOOP,
    stall->start,
    self->until,
    GPROF_MARKER_UNFINISHED,
    stall->callback != 0 ? gprof_decode_push_frame (self, GPROF_NONE, stall->callback) : GPROF_NONE,
    find_schema (self, GPROF_SCHEMA_STALL),
    values,
  };
  g_array_append_vals (self->stalls,
                       (HeldMarker[]){ hold (self, thread->index, marker, G_N_ELEMENTS (values)) }, 1);
}

void
gprof_decode_open_await (GprofDecoder *self, GprofDecodedThread *thread)
{
  GprofOpenAwait open = thread->entry->await;
  GprofRawValue values[GPROF_MAX_AWAITED_FIELDS];

  /* It may have ended, and become a record, while the ring was being copied. */
  if (open.start <= thread->last_wait_start || open.start >= MIN (open.last_seen, self->until) ||
      open.awaited.kind == GPROF_AWAITED_NOTHING || open.awaited.kind >= GPROF_N_AWAITED)
    return;
  open.awaited.name[sizeof open.awaited.name - 1] = open.awaited.method[sizeof open.awaited.method - 1] =
      '\0';

  gboolean goes_on = self->until - open.last_seen < gprof_get_longest_unseen_wait (&self->ring->header);
  const GprofAwaitedPayload *payload = gprof_awaited_fill (&open.awaited, open.flow, values);
  add_wait (self, thread->index,
            (GprofMarker){ GPROF_NAME_WAIT, GPROF_CATEGORY_WAITS, open.start,
                           goes_on ? self->until : open.last_seen,
                           goes_on ? GPROF_MARKER_UNFINISHED : GPROF_MARKER_INTERVAL, GPROF_NONE,
                           find_schema (self, payload->schema), (const GprofValue *) values });
}

static gboolean
is_final (const HeldMarker *stall)
{
  return g_str_equal (stall->marker.name, GPROF_NAME_STALL);
}

/* By turn, and of one turn's records the best first: the loop's own at its end, or else the latest. */
static int
compare_stalls (gconstpointer a, gconstpointer b)
{
  const HeldMarker *first = a, *second = b;

  if (first->thread != second->thread)
    return first->thread < second->thread ? -1 : 1;
  if (first->marker.start != second->marker.start)
    return first->marker.start < second->marker.start ? -1 : 1;
  return is_final (second) - is_final (first)
             ?: (first->marker.end < second->marker.end) - (first->marker.end > second->marker.end);
}

static gboolean
has_culprit (GprofDecoder *self, const GprofMarker *stall)
{
  return stall->stack != GPROF_NONE ||
         (stall->schema == find_schema (self, GPROF_SCHEMA_STALL) && *stall->values[0].text != '\0');
}

/* Makes one stall of the records of the turn at *NEXT, and moves on. If the best names no culprit, one that
 * covers most of the stall may. */
static HeldMarker
merge_accounts (GprofDecoder *self, guint *next)
{
  const HeldMarker *all = (const HeldMarker *) self->stalls->data;
  HeldMarker stall = all[(*next)++];
  GprofMarker *best = &stall.marker;

  for (; *next < self->stalls->len && all[*next].thread == stall.thread &&
         all[*next].marker.start == best->start;
       ++*next)
    {
      const GprofMarker *other = &all[*next].marker;

      if (!has_culprit (self, best) && best->phase != GPROF_MARKER_UNFINISHED &&
          other->end - other->start > (best->end - best->start) / 2)
        {
          best->stack = other->stack;
          best->schema = other->schema;
          best->values = other->values;
        }
    }
  best->name = GPROF_NAME_STALL;
  return stall;
}

static int
compare_gaps (gconstpointer a, gconstpointer b)
{
  return (((const Gap *) a)->end > ((const Gap *) b)->end) -
         (((const Gap *) a)->end < ((const Gap *) b)->end);
}

/* Time in which the whole process was stopped is nobody's fault, and of a pause nothing is known, so only the
 * parts around them can be stalls. */
static void
add_stall (GprofDecoder *self, const HeldMarker *stall)
{
  const Gap *gaps = (const Gap *) self->gaps->data;
  GprofMarker rest = stall->marker;
  guint first = 0;

  for (guint last = self->gaps->len; first < last;)
    if (gaps[(first + last) / 2].end <= rest.start)
      first = (first + last) / 2 + 1;
    else
      last = (first + last) / 2;

  for (guint i = first; i < self->gaps->len && gaps[i].start < rest.end; rest.start = gaps[i++].end)
    {
      GprofMarker part = rest;

      part.end = gaps[i].start;
      part.phase = GPROF_MARKER_INTERVAL;
      if (part.end - part.start > self->ring->header.stall_threshold)
        add_marker (self, stall->thread, part);
    }
  if (rest.end - rest.start > self->ring->header.stall_threshold)
    add_marker (self, stall->thread, rest);
}

static void
add_from_header (GprofDecoder *self, const char *category, const char *name, gint64 start, gint64 end,
                 GprofMarkerPhase phase)
{
  if (start < end && end <= self->until)
    add_marker (self, self->process->main_thread,
                (GprofMarker){ name, category, start, end, phase, GPROF_NONE, GPROF_NONE });
}

void
gprof_decode_markers_end (GprofDecoder *self)
{
  const GprofRingHeader *header = &self->ring->header;

  for (guint i = 0; i < self->intervals.len; i++)
    add_interval (self, &gprof_array_index (&self->intervals, HeldMarker, i));
  if (header->pause_time != 0)
    g_array_append_vals (self->gaps, &(Gap){ header->pause_time, GPROF_MAX_TIME }, 1);
  g_array_sort (self->gaps, compare_gaps);
  g_array_sort (self->stalls, compare_stalls);
  for (guint next = 0; next < self->stalls->len && !*gprof_builder_get_failed (self->builder);)
    add_stall (self, (HeldMarker[]){ merge_accounts (self, &next) });
  for (guint i = 0; i < self->starvations->len && !*gprof_builder_get_failed (self->builder); i++)
    add_stall (self, &g_array_index (self->starvations, HeldMarker, i));

  if (header->exec_time != 0 && header->whole_since == 0)
    add_from_header (self, GPROF_CATEGORY_PROCESS, GPROF_NAME_STARTUP, self->since, header->startup_end,
                     GPROF_MARKER_INTERVAL);
  if (header->pause_time != 0)
    add_from_header (self, GPROF_CATEGORY_PROFILER, GPROF_NAME_PAUSED, header->pause_time, self->until,
                     GPROF_MARKER_UNFINISHED);

  g_hash_table_unref (self->schemas);
  gprof_index_clear (&self->interval_ids);
  gprof_array_clear (&self->intervals);
  gprof_index_clear (&self->origin_flows);
  gprof_array_clear (&self->has_origin);
  g_array_unref (self->stalls);
  g_array_unref (self->starvations);
  g_array_unref (self->gaps);
}
