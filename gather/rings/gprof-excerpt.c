/* Finds the old records that a capture of the recent past still needs:
 *
 * - half of an interval whose other half is not among the old records;
 * - the samples just before, which a wait may continue;
 * - stalls and the profiler's own markers: a stall has several records, pauses cut it, suspends move the
 *   date;
 * - origins, which a stall that has not ended may refer to;
 * - each thread's latest record of each kind: its description, and the stacks that later samples reuse. */

#include "gprof-excerpt-private.h"

#include "libgprof/recorder/gprof-schemas.h"

#define SAMPLE_MARGIN GPROF_SECOND
#define UNPICKED (-1)

enum
{
  KEY_INTERVAL,
  KEY_POSITION,
  KEY_LATEST,
};

typedef struct
{
  gint64 position; /* the chunk's number above the record's, or UNPICKED */
  gint64 time;
  GprofRecordType type;
} Pick;

struct _GprofExcerpt
{
  const GprofRing *ring;
  gint64 from;
  GprofIndex keys;
  GprofArray picks; /* by number in keys, until it is finished */
  guint32 compact_at;
  guint32 next;
  GprofChunkReader reader;
};

GprofExcerpt *
gprof_excerpt_new (const GprofRing *ring, gint64 from, gboolean *failed)
{
  GprofExcerpt *self = g_new0 (GprofExcerpt, 1);

  self->ring = ring;
  self->from = from;
  self->keys = GPROF_INDEX_INIT_FALLIBLE (2, failed);
  self->picks = GPROF_ARRAY_INIT (Pick, failed);
  return self;
}

void
gprof_excerpt_free (GprofExcerpt *self)
{
  gprof_index_clear (&self->keys);
  gprof_array_clear (&self->picks);
  g_free (self);
}

static Pick *
find_pick (GprofExcerpt *self, guint64 kind, guint64 detail)
{
  guint32 number =
      gprof_index_add_row (&self->keys, (guint64[]){ kind, detail }, &self->picks, &(Pick){ UNPICKED });

  return &gprof_array_index (&self->picks, Pick, number);
}

/* Whether a marker's name or category may be TEXT. REST is the marker's body after the references. */
static gboolean
may_be (GprofExcerpt *self, GprofStringRef reference, GprofCursor rest, const char *text)
{
  gsize offset = (gsize) reference * GPROF_STRING_ALIGNMENT, size = strlen (text) + 1;

  if (reference == 0)
    return memmem (rest.next, rest.end - rest.next, text, size) != NULL;
  return offset + size <= GPROF_STRINGS_SIZE && memcmp (self->ring->strings + offset, text, size) == 0;
}

static gboolean
bears_on_others (GprofExcerpt *self, GprofCursor body)
{
  guint32 names = gprof_take_fixed (&body, sizeof names);

  return may_be (self, names, body, GPROF_CATEGORY_PROFILER) ||
         may_be (self, names >> 16, body, GPROF_NAME_STALL) ||
         may_be (self, names >> 16, body, GPROF_NAME_ORIGIN) ||
         may_be (self, names >> 16, body, GPROF_NAME_STALL_SO_FAR);
}

static void
scan_record (GprofExcerpt *self, const GprofChunkReader *record, gint64 position)
{
  const Pick here = { position, record->time, record->type };
  GprofCursor body = record->body;
  gboolean is_marker = record->type == GPROF_RECORD_MARKER, is_sample = record->type == GPROF_RECORD_SAMPLE;
  /* A marker's shape, or a sample's activity. */
  guint64 kind = is_marker || is_sample ? gprof_take_fixed (&body, 1) : 0;
  Pick *pick;

  if ((is_marker && kind == GPROF_SHAPE_BEGIN) || record->type == GPROF_RECORD_END)
    {
      pick = find_pick (self, KEY_INTERVAL, gprof_take_fixed (&body, 8));
      if (pick->position == UNPICKED)
        *pick = here;
      else if (pick->type != here.type)
        pick->position = UNPICKED;
      return;
    }

  if (is_sample ? record->time >= self->from - SAMPLE_MARGIN : is_marker && bears_on_others (self, body))
    *find_pick (self, KEY_POSITION, position) = here;

  pick = find_pick (self, (guint64) record->thread << 32 | kind << 16 | record->type << 8 | KEY_LATEST,
                    record->has_stack);
  if (pick->time <= here.time)
    *pick = here;
}

/* Forgets the intervals that have both halves. */
static void
compact (GprofExcerpt *self)
{
  g_auto (GprofIndex) keys = self->keys;
  g_auto (GprofArray) picks = self->picks;

  self->keys = GPROF_INDEX_INIT_FALLIBLE (2, picks.failed);
  self->picks = GPROF_ARRAY_INIT (Pick, picks.failed);
  for (gsize i = 0; i < picks.len; i++)
    if (gprof_array_index (&picks, Pick, i).position != UNPICKED)
      gprof_index_add_row (&self->keys, &gprof_array_index (&keys.keys, guint64, 2 * i), &self->picks,
                           &gprof_array_index (&picks, Pick, i));
  self->compact_at = 2 * self->picks.len + 256;
}

void
gprof_excerpt_scan (GprofExcerpt *self, guint32 number, const GprofChunkCopy *chunk, GprofRingHeader *header)
{
  GprofLossCount *damage = &header->losses[GPROF_LOSS_DAMAGED];
  guint32 n_read = 0, size_read = 0;

  for (gprof_chunk_reader_init (&self->reader, chunk); gprof_chunk_reader_next (&self->reader);
       n_read++, size_read += self->reader.size)
    {
      if (self->reader.time > header->whole_since)
        scan_record (self, &self->reader, (gint64) number << 32 | n_read);
      if (self->picks.len > self->compact_at)
        compact (self);
    }
  if (self->reader.cursor.failed)
    {
      damage->count += chunk->n_records > n_read ? chunk->n_records - n_read : 1;
      damage->bytes += chunk->size - size_read;
    }
}

void
gprof_excerpt_finish (GprofExcerpt *self)
{
  gprof_array_sort (&self->picks, offsetof (Pick, position));
}

/* The first picked position that is not before POSITION. */
static gint64
skip_to (GprofExcerpt *self, gint64 position)
{
  while (self->next < self->picks.len &&
         gprof_array_index (&self->picks, Pick, self->next).position < position)
    self->next++;
  return self->next < self->picks.len ? gprof_array_index (&self->picks, Pick, self->next).position
                                      : G_MAXINT64;
}

gboolean
gprof_excerpt_wants (GprofExcerpt *self, guint32 number)
{
  return skip_to (self, (gint64) number << 32) >> 32 == number;
}

guint32
gprof_excerpt_write (GprofExcerpt *self, guint32 number, const GprofChunkCopy *chunk, GprofArray *bytes)
{
  GprofChunkReader *record = &self->reader;
  guint32 n_written = 0, n_shared = 0;
  gint64 time = 0;

  gprof_chunk_reader_init (record, chunk);
  for (gint64 position = (gint64) number << 32; gprof_chunk_reader_next (record); position++)
    {
      gsize body_size = record->body.end - record->body.next;
      gint64 step = record->time - time;

      if (record->has_stack)
        n_shared = MIN (n_shared, record->n_shared);
      if (skip_to (self, position) != position)
        continue;

      guint8 *out = gprof_array_reserve (bytes, 64 + body_size + record->depth * sizeof (GprofRawFrame));
      if (out == NULL)
        break;
      *out++ = record->type | GPROF_TAG_NEW_THREAD | (record->has_stack ? GPROF_TAG_STACK : 0);
      out = gprof_put_varint (gprof_put_varint (out, record->thread), record->tid);
      out = gprof_put_varint (out, (guint64) step << 1 ^ (guint64) (step >> 63));
      out = gprof_put_bytes (gprof_put_varint (out, body_size), record->body.next, body_size);
      if (record->has_stack)
        out = gprof_put_varint (gprof_put_varint (out, n_shared), record->depth - n_shared);
      while (record->has_stack && n_shared < record->depth)
        out = gprof_put_frame (out, record->frames[n_shared++]);
      bytes->len = out - (guint8 *) bytes->data;
      time = record->time;
      n_written++;
    }
  return n_written;
}
