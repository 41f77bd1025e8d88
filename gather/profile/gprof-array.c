/* Growable arrays in mappings of their own, and the check that leaves the host room under a memory limit. */

#include "gprof-array-private.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gprof-error.h"
#include "libgprof/gprof-paths-private.h"

/* Up to this size an array is on the heap. Under a sanitizer all are, since it checks no mapping's bounds and
 * finds no pointer in one. */
#define SMALL_SIZE (16 << 10)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || g_macro__has_feature(address_sanitizer)
#define IS_MAPPED(capacity) FALSE
#else
#define IS_MAPPED(capacity) ((capacity) > SMALL_SIZE)
#endif

/* We leave free this much of a limit, or an eighth of it if that is more. */
#define HOST_SHARE (64 << 20)

gpointer
gprof_fail_for_memory (GError **error)
{
  gprof_private_init_i18n ();
  g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE,
                       _ ("There is not enough memory for the profile. Capture a shorter time, use a smaller "
                          "buffer, or raise the limit on memory (ulimit -v or -d)"));
  return NULL;
}

static gboolean
fits_limit (int resource, const char *statm_format, gsize size)
{
  struct rlimit limit;
  gsize n_pages = 0;

  if (getrlimit (resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return TRUE;

  /* To find out by mapping it would take the host's share, if only for a moment. */
  FILE *file = fopen ("/proc/self/statm", "re");
  if (file != NULL)
    {
      if (fscanf (file, statm_format, &n_pages) != 1)
        n_pages = 0;
      fclose (file);
    }
  return n_pages * getpagesize () + size + MAX (HOST_SHARE, limit.rlim_cur / 8) <= limit.rlim_cur;
}

gboolean
gprof_check_memory (gsize size, GError **error)
{
  if (fits_limit (RLIMIT_AS, "%zu", size) && fits_limit (RLIMIT_DATA, "%*s %*s %*s %*s %*s %zu", size))
    return TRUE;
  gprof_fail_for_memory (error);
  return FALSE;
}

static gpointer
reallocate (const GprofArray *self, gsize capacity)
{
  if (capacity <= SMALL_SIZE)
    return g_realloc (self->data, capacity);
  if (self->failed != NULL && (*self->failed || !gprof_check_memory (capacity - self->capacity, NULL)))
    return NULL;
  if (!IS_MAPPED (capacity))
    return g_try_realloc (self->data, capacity);

  gpointer data = IS_MAPPED (self->capacity)
                      ? mremap (self->data, self->capacity, capacity, MREMAP_MAYMOVE)
                      : mmap (NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED)
    return NULL;
  if (!IS_MAPPED (self->capacity) && self->data != NULL)
    {
      memcpy (data, self->data, self->capacity);
      g_free (self->data);
    }
  return data;
}

static char *
element_at (const GprofArray *self, gsize index)
{
  return (char *) self->data + index * self->element_size;
}

gpointer
gprof_array_reserve (GprofArray *self, gsize count)
{
  gsize needed = (self->len + count) * self->element_size;
  gsize capacity = MAX (needed, self->capacity + self->capacity / 2);

  if (needed <= self->capacity && self->data != NULL)
    return element_at (self, self->len);
  if (needed <= SMALL_SIZE)
    capacity = CLAMP (capacity, 64, SMALL_SIZE);

  gpointer data = capacity / self->element_size < G_MAXUINT32 ? reallocate (self, capacity) : NULL;
  if (data == NULL && self->failed == NULL)
    g_error ("Failed to allocate %" G_GSIZE_FORMAT " bytes", capacity);
  if (data == NULL)
    {
      *self->failed = TRUE;
      return NULL;
    }
  self->data = data;
  self->capacity = capacity;
  return element_at (self, self->len);
}

gboolean
gprof_array_fill (GprofArray *self, gsize count, guint8 byte)
{
  gpointer out = gprof_array_reserve (self, count);

  if (out == NULL)
    return FALSE;
  memset (out, byte, count * self->element_size);
  self->len += count;
  return TRUE;
}

void
gprof_array_clear (GprofArray *self)
{
  if (IS_MAPPED (self->capacity))
    munmap (self->data, self->capacity);
  else
    g_free (self->data);
  self->data = NULL;
  self->capacity = self->len = 0;
}

static gboolean
is_in_order (const GprofArray *self, gsize offset, guint32 first, guint32 second)
{
  return *(gint64 *) (element_at (self, first) + offset) <= *(gint64 *) (element_at (self, second) + offset);
}

/* A merge sort of the elements' indices. SPARE has room for half of them. */
static void
sort_indices (const GprofArray *self, gsize offset, guint32 *indices, guint32 length, guint32 *spare)
{
  guint32 half = length / 2;

  if (half == 0)
    return;
  sort_indices (self, offset, indices, half, spare);
  sort_indices (self, offset, indices + half, length - half, spare);
  memcpy (spare, indices, half * sizeof *spare);
  for (guint32 left = 0, right = half, out = 0; left < half; out++)
    indices[out] = right == length || is_in_order (self, offset, spare[left], indices[right])
                       ? spare[left++]
                       : indices[right++];
}

/* GLib's sort and the C library's take their space from malloc, which would keep it. */
void
gprof_array_sort (GprofArray *self, gsize offset)
{
  g_auto (GprofArray) space = GPROF_ARRAY_INIT (guint32, self->failed);
  guint32 n_in_order = 1;

  while (n_in_order < self->len && is_in_order (self, offset, n_in_order - 1, n_in_order))
    n_in_order++;

  guint32 *sources =
      n_in_order < self->len ? gprof_array_reserve (&space, (gsize) self->len + self->len / 2) : NULL;
  if (sources == NULL)
    return;
  for (guint32 i = 0; i < self->len; i++)
    sources[i] = i;
  sort_indices (self, offset, sources, self->len, sources + self->len);

  /* Each cycle of the permutation moves round by one. */
  char *held = g_alloca (self->element_size);
  for (guint32 first = 0; first < self->len; first++)
    {
      memcpy (held, element_at (self, first), self->element_size);
      for (guint32 to = first, from; (from = sources[to]) != to; to = from)
        {
          memcpy (element_at (self, to), from == first ? held : element_at (self, from), self->element_size);
          sources[to] = to;
        }
    }
}
