#pragma once

#include "gprof-array-private.h"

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
  GprofArray keys;
  GprofArray slots; /* a key's number plus one */
} GprofIndex;

/* FLAG is as in GprofArray. */
#define GPROF_INDEX_INIT_FALLIBLE(words, flag)                                                               \
  ((GprofIndex){ GPROF_ARRAY_INIT (guint64[words], flag), GPROF_ARRAY_INIT (guint32, flag) })
#define GPROF_INDEX_INIT(words) GPROF_INDEX_INIT_FALLIBLE (words, NULL)

/* Returns KEY's number, which for a new key is the count of keys before it, or 0 if memory is refused. */
guint32 gprof_index_add (GprofIndex *self, const guint64 *key);
/* The same, and keeps ROWS in step: a new key adds a copy of ROW. */
guint32 gprof_index_add_row (GprofIndex *self, const guint64 *key, GprofArray *rows, gconstpointer row);
void gprof_index_clear (GprofIndex *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofIndex, gprof_index_clear)
