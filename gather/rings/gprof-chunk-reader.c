/* Reads one chunk's records in turn. */

#include "gprof-chunk-reader-private.h"

void
gprof_chunk_reader_init (GprofChunkReader *self, const GprofChunkCopy *chunk)
{
  memset (self, 0, offsetof (GprofChunkReader, frames));
  self->cursor = (GprofCursor){ chunk->data, chunk->data + chunk->size };
}

static gboolean
read_stack (GprofChunkReader *self)
{
  guint64 n_shared = gprof_take_varint (&self->cursor), n_new = gprof_take_varint (&self->cursor);

  if (n_shared > self->depth || n_new > GPROF_MAX_FRAMES - n_shared || n_shared + n_new == 0)
    return FALSE;

  self->n_shared = n_shared;
  for (self->depth = n_shared; n_new > 0 && !self->cursor.failed; n_new--)
    self->frames[self->depth++] = gprof_take_frame (&self->cursor);
  return TRUE;
}

gboolean
gprof_chunk_reader_next (GprofChunkReader *self)
{
  GprofCursor *cursor = &self->cursor;
  const guint8 *start = cursor->next;

  if (cursor->next == cursor->end)
    return FALSE;

  guint8 tag = gprof_take_fixed (cursor, 1);
  self->type = tag & GPROF_TAG_TYPE;
  self->has_stack = (tag & GPROF_TAG_STACK) != 0;
  if ((tag & GPROF_TAG_NEW_THREAD) != 0)
    {
      self->thread = gprof_take_varint (cursor);
      self->tid = gprof_take_varint (cursor) & G_MAXINT32;
    }

  guint64 step = gprof_take_varint (cursor);
  self->time = (gint64) ((guint64) self->time + (step >> 1 ^ -(step & 1)));

  guint64 body_size = gprof_take_varint (cursor);
  const guint8 *body = gprof_take_bytes (cursor, body_size);
  cursor->failed |= self->time < 0 || self->time > GPROF_MAX_TIME || (self->has_stack && !read_stack (self));
  if (cursor->failed)
    return FALSE;

  self->body = (GprofCursor){ body, body + body_size };
  self->size = cursor->next - start;
  return TRUE;
}
