#pragma once

#include <glib.h>

/* A growable array for whatever grows with a recording. Unlike GArray, a large one has a mapping of its own,
 * which returns to the system when it is cleared, and its growth can fail. */
typedef struct
{
  gpointer data;
  guint32 len;
  guint32 element_size;
  gsize capacity; /* in bytes */
  /* Set when memory is refused. Arrays that are thrown away together share it, so that their owner checks
   * once, at the end. With NULL a refusal aborts, as in GArray. */
  gboolean *failed;
} GprofArray;

#define GPROF_ARRAY_INIT(type, flag) ((GprofArray){ .element_size = sizeof (type), .failed = (flag) })
#define gprof_array_index(array, type, i) (((type *) (array)->data)[i])

/* These fail by leaving the array as it was. The first 16 KB never fail, so a full array has an element 0. */

/* Returns room for COUNT elements after the last, without adding them, or NULL. */
gpointer gprof_array_reserve (GprofArray *self, gsize count);
/* Adds COUNT elements, all of whose bytes are BYTE. */
gboolean gprof_array_fill (GprofArray *self, gsize count, guint8 byte);
/* Sorts by the gint64 at OFFSET in each element. Equal ones keep their order. */
void gprof_array_sort (GprofArray *self, gsize offset);
void gprof_array_clear (GprofArray *self);

static inline gboolean
gprof_array_append (GprofArray *self, gconstpointer elements, gsize count)
{
  gsize used = (gsize) self->len * self->element_size, size = count * self->element_size;
  gpointer out = self->data != NULL && size <= self->capacity - used ? (char *) self->data + used
                                                                     : gprof_array_reserve (self, count);

  if (out == NULL)
    return FALSE;
  memcpy (out, elements, size);
  self->len += count;
  return TRUE;
}

/* Whether SIZE more bytes would still leave the host its share under `ulimit -v` and `ulimit -d`. Ask before
 * work that allocates through GLib or libdw, which end the process when they are refused. */
gboolean gprof_check_memory (gsize size, GError **error);
/* Sets the error for memory that was refused, and returns NULL. */
gpointer gprof_fail_for_memory (GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofArray, gprof_array_clear)
