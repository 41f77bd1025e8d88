#pragma once

#include <glib.h>

/* Orders two numbers, as a comparison function must. */
#define GPROF_COMPARE(first, second) (((first) > (second)) - ((first) < (second)))

/* A map from LENGTH indices to others, which are all GPROF_NONE at first. */
static inline guint32 *
gprof_new_indices (gsize length)
{
  return memset (g_new (guint32, length + 1), 0xff, length * sizeof (guint32));
}

/* Numbers keys of a fixed count of 64-bit words in the order they are first seen. GHashTable would need an
 * allocation for each key, and profiles have millions. */
typedef struct
{
  guint words_per_key;
  guint32 length;
  guint32 n_slots;
  guint32 *slots; /* a key's number plus one */
  guint64 *keys;
} GprofIndex;

#define GPROF_INDEX_INIT(words) ((GprofIndex){ .words_per_key = (words) })

/* Returns KEY's number, which for a new key is the length that the index had before. */
guint32 gprof_index_add (GprofIndex *self, const guint64 *key);
void gprof_index_clear (GprofIndex *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofIndex, gprof_index_clear)
