#include "gprof-index-private.h"

static guint64 *
key_at (const GprofIndex *self, guint32 number)
{
  return self->keys + (gsize) number * self->words_per_key;
}

/* The slot that holds KEY, or the empty one where it belongs. */
static guint32 *
find_slot (const GprofIndex *self, const guint64 *key)
{
  guint64 hash = 0;

  for (guint i = 0; i < self->words_per_key; i++)
    hash = (hash ^ key[i] ^ (key[i] >> 29)) * 0x9e3779b97f4a7c15u;

  for (guint32 position = hash >> 32;; position++)
    {
      guint32 *slot = &self->slots[position & (self->n_slots - 1)];
      guint same = 0;

      if (*slot == 0)
        return slot;
      while (same < self->words_per_key && key_at (self, *slot - 1)[same] == key[same])
        same++;
      if (same == self->words_per_key)
        return slot;
    }
}

static void
grow (GprofIndex *self)
{
  self->n_slots = MAX (64, self->n_slots * 2);
  self->keys = g_renew (guint64, self->keys, (gsize) self->n_slots / 2 * self->words_per_key);
  g_free (self->slots);
  self->slots = g_new0 (guint32, self->n_slots);
  for (guint32 i = 0; i < self->length; i++)
    *find_slot (self, key_at (self, i)) = i + 1;
}

guint32
gprof_index_add (GprofIndex *self, const guint64 *key)
{
  if (self->length == self->n_slots / 2)
    grow (self);

  guint32 *slot = find_slot (self, key);
  if (*slot == 0)
    {
      memcpy (key_at (self, self->length), key, self->words_per_key * sizeof *key);
      *slot = ++self->length;
    }
  return *slot - 1;
}

void
gprof_index_clear (GprofIndex *self)
{
  g_free (self->slots);
  g_free (self->keys);
  *self = GPROF_INDEX_INIT (self->words_per_key);
}
