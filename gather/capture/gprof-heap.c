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
#define MIN_MISSES 8

/* The shape of glibc's cache of small blocks for each thread. */
#define CACHE_SIZES 64
#define CACHE_STEP 16
#define CACHE_DEPTH 7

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
  /* How many blocks in a row may be out of memory before we take it that no more of their size are in. Space
   * that an earlier capture released may come first, and is of the same order as ours. */
  gint64 max_misses = MIN_MISSES + 2 * bytes_left / LARGEST_BLOCK;

  for (gsize size = LARGEST_BLOCK; size >= SMALLEST_BLOCK; size /= 4)
    for (gint64 n_misses = 0; n_misses < max_misses && bytes_left > 0;)
      {
        char *block = g_try_malloc (size);
        gboolean is_hit = block != NULL && drop_pages (block, size);

        g_ptr_array_add (blocks, block);
        bytes_left -= is_hit ? (gint64) size / 2 : 0;
        n_misses = is_hit ? 0 : n_misses + 1;
      }
  g_ptr_array_set_size (blocks, 0);
  faults_before = count_page_faults ();
}

/* The cache may hold blocks that other threads allocated, and an array that begins in one grows in that
 * thread's arena. So we take them all out. */
void
gprof_heap_isolate (GPtrArray *blocks)
{
  for (guint i = 0; i < CACHE_SIZES * CACHE_DEPTH; i++)
    g_ptr_array_add (blocks, g_malloc ((i / CACHE_DEPTH + 1) * CACHE_STEP));
}
