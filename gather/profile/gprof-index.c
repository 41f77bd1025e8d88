/* A hash table that numbers its keys. */

#include "gprof-index-private.h"

static guint64 *
key_at (const GprofIndex *self, guint32 number)
{
  return (guint64 *) ((char *) self->keys.data + (gsize) number * self->keys.element_size);
}

/* The slot that holds KEY, or the empty one where it belongs. */
static guint32 *
find_slot (const GprofIndex *self, const guint64 *key)
{
  guint n_words = self->keys.element_size / sizeof *key;
  guint64 hash = 0;

  for (guint i = 0; i < n_words; i++)
    hash = (hash ^ key[i] ^ (key[i] >> 29)) * 0x9e3779b97f4a7c15u;

  for (guint32 position = hash >> 32;; position++)
    {
      guint32 *slot = &gprof_array_index (&self->slots, guint32, position & (self->slots.len - 1));
      guint same = 0;

      if (*slot == 0)
        return slot;
      while (same < n_words && key_at (self, *slot - 1)[same] == key[same])
        same++;
      if (same == n_words)
        return slot;
    }
}

static gboolean
grow (GprofIndex *self)
{
  if (!gprof_array_fill (&self->slots, MAX (64, self->slots.len), 0))
    return FALSE;
  memset (self->slots.data, 0, self->slots.len * sizeof (guint32));
  for (guint32 i = 0; i < self->keys.len; i++)
    *find_slot (self, key_at (self, i)) = i + 1;
  return TRUE;
}

guint32
gprof_index_add (GprofIndex *self, const guint64 *key)
{
  if (self->keys.len == self->slots.len / 2 && !grow (self))
    return 0;

  guint32 *slot = find_slot (self, key);
  if (*slot == 0 && gprof_array_append (&self->keys, key, 1))
    *slot = self->keys.len;
  return MAX (*slot, 1) - 1;
}

guint32
gprof_index_add_row (GprofIndex *self, const guint64 *key, GprofArray *rows, gconstpointer row)
{
  guint32 number = gprof_array_reserve (rows, 1) ? gprof_index_add (self, key) : 0;

  if (number == rows->len)
    gprof_array_append (rows, row, 1);
  return number;
}

void
gprof_index_clear (GprofIndex *self)
{
  gprof_array_clear (&self->slots);
  gprof_array_clear (&self->keys);
}
