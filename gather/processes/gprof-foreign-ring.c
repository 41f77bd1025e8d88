/* Checks and maps a ring that another process sent. */

#include "gprof-foreign-ring-private.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static gsize
get_size (const GprofRingView *view)
{
  return GPROF_RING_TABLES_SIZE + (gsize) view->n_chunks * view->chunk_size;
}

const char *
gprof_foreign_ring_map (int fd, GprofRingView *view)
{
  GprofRingHeader header;
  struct statfs system;
  struct stat file;
  int seals = fcntl (fd, F_GET_SEALS);

  /* Reading a mapping of any other file could raise SIGBUS. */
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstatfs (fd, &system) != 0 || system.f_type != TMPFS_MAGIC)
    return "its ring is not a sealed memfd";
  if (fstat (fd, &file) != 0 || pread (fd, &header, sizeof header, 0) != sizeof header ||
      header.magic != GPROF_RING_MAGIC)
    return "what it sent is not a ring";
  if (header.version != GPROF_RING_VERSION)
    return "its ring is from another version of libgprof";

  GprofRingView found = { .n_chunks = header.n_chunks, .chunk_size = header.chunk_size };
  gboolean has_heap = get_size (&found) + GPROF_HEAP_TABLES_SIZE == (gsize) file.st_size &&
                      found.chunk_size % _Alignof(GprofHeapTables) == 0;
  if (found.n_chunks > GPROF_MAX_CHUNKS ||
      get_size (&found) > GPROF_RING_TABLES_SIZE + GPROF_MAX_BUFFER_SIZE ||
      (get_size (&found) != (gsize) file.st_size && !has_heap))
    return "its ring's sizes do not add up";

  void *memory = mmap (NULL, file.st_size, PROT_READ, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED)
    return "its ring cannot be mapped";
  madvise (memory, file.st_size, MADV_DONTFORK);
  found.tables = memory;
  found.data = (const guint8 *) memory + GPROF_RING_TABLES_SIZE;
  found.heap = has_heap ? (gconstpointer) ((const guint8 *) memory + get_size (&found)) : NULL;
  *view = found;
  return NULL;
}

void
gprof_foreign_ring_unmap (GprofRingView *view)
{
  if (view->tables != NULL)
    munmap ((void *) view->tables, get_size (view) + (view->heap != NULL ? GPROF_HEAP_TABLES_SIZE : 0));
  view->tables = NULL;
}

GprofRingCopy *
gprof_foreign_ring_copy (const GprofRingView *view, gint64 from, gint64 until)
{
  GprofRingCopy *copy = gprof_ring_copy_new (view, from, until);

  gprof_ring_copy_check_files (copy);
  return copy;
}
