#include "gprof-heap-private.h"

#include <glib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* malloc_trim() would lock the host's arenas for as long as it takes to walk their holes, which can cost
 * frames, and it leaves the top of a thread's own arena alone. So we ask malloc for the freed space back, in
 * blocks of falling sizes, drop their pages, and free them again. */

#define LARGEST_BLOCK (1 << 20)
#define SMALLEST_BLOCK (16 << 10)
#define SMALLEST_PAGE 4096
/* After this many blocks in a row that were not in memory, there are no more of their size. */
#define MAX_MISSES 8

/* Returns whether much of the block was in memory; an allocator may touch a little of any. */
static gboolean
drop_pages (char *block, gsize size)
{
  gsize page = sysconf (_SC_PAGESIZE), skip = -(guintptr) block % page, n_resident = 0;
  gsize n_pages = size > skip ? (size - skip) / page : 0;
  unsigned char residence[LARGEST_BLOCK / SMALLEST_PAGE];

  if (mincore (block + skip, n_pages * page, residence) != 0)
    return FALSE;
  for (gsize i = 0; i < n_pages; i++)
    n_resident += residence[i] & 1;
  return madvise (block + skip, n_pages * page, MADV_DONTNEED) == 0 && n_resident > n_pages / 4;
}

static gint64
count_page_faults (void)
{
  struct rusage usage = { 0 };

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

void
gprof_heap_release (void)
{
  static _Thread_local gint64 faults_before;
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func (g_free);
  /* No more can be ours. This also ends the search under an allocator that fills every new block. */
  gint64 bytes_left = (count_page_faults () - faults_before) * sysconf (_SC_PAGESIZE);

  for (gsize size = LARGEST_BLOCK; size >= SMALLEST_BLOCK; size /= 4)
    for (guint n_misses = 0; n_misses < MAX_MISSES && bytes_left > 0;)
      {
        char *block = g_try_malloc (size);
        gboolean is_hit = block != NULL && drop_pages (block, size);

        g_ptr_array_add (blocks, block);
        bytes_left -= is_hit ? (gint64) size : 0;
        n_misses = is_hit ? 0 : n_misses + 1;
      }
  faults_before = count_page_faults ();
}
