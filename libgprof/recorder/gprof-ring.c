/* Makes and maps the process's ring. */

#include "gprof-ring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-handoff.h"
#include "gprof-learned.h"
#include "gprof-proc.h"
#include "gprof-time.h"
#include "signal/gprof-ring-writer.h"

/* The smallest holds the deepest stack. */
#define MIN_CHUNK_SIZE (32 << 10)
#define USUAL_CHUNK_SIZE (64 << 10)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static uint8_t *chunk_data;
static size_t chunk_data_size;
static GprofHeapTables *_Atomic heap;
static uint64_t requested_size;
static bool is_heap_requested;
static bool is_smaller_than_asked;

static uint32_t
choose_chunk_size (uint64_t buffer_size)
{
  uint32_t size = buffer_size < 64 * USUAL_CHUNK_SIZE ? MIN_CHUNK_SIZE : USUAL_CHUNK_SIZE;

  while (buffer_size / size > GPROF_MAX_CHUNKS)
    size *= 2;
  return size;
}

/* Sizing a memfd past the limit on files raises SIGXFSZ. */
static uint64_t
get_room_in_a_file (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_FSIZE, &limit) != 0)
    return 0;
  return limit.rlim_cur > GPROF_RING_TABLES_SIZE ? limit.rlim_cur - GPROF_RING_TABLES_SIZE : 0;
}

static int
create_file (size_t data_size)
{
  errno = EFBIG;

  int fd = data_size <= get_room_in_a_file ()
               ? memfd_create ("libgprof-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING)
               : -1;
  if (fd >= 0 && (ftruncate (fd, GPROF_RING_TABLES_SIZE + data_size) != 0 ||
                  fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0))
    {
      gprof_proc_close (fd);
      return -1;
    }
  return fd;
}

/* Without a file, the ring can still be read from inside the process. */
static void *
map (int fd, size_t size, size_t offset)
{
  void *memory = mmap (NULL, size, READ_WRITE, MAP_SHARED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd,
                       fd < 0 ? 0 : offset);

  return memory != MAP_FAILED ? memory : NULL;
}

/* The rule cache, the index of strings and the ids of intervals refer to these, and outlive a ring. */
static void
inherit_tables (GprofRing *ring, const GprofRing *old)
{
  uint32_t n_returns = old != NULL ? gprof_acquire (&old->header.n_returns) : 1;
  uint32_t n_modules = old != NULL ? gprof_acquire (&old->header.n_modules) : 1;
  uint32_t strings_used = old != NULL ? gprof_acquire (&old->header.strings_used) : GPROF_STRING_ALIGNMENT;
  uint32_t scripts_used = old != NULL ? gprof_acquire (&old->header.scripts_used) : GPROF_SCRIPT_ALIGNMENT;

  gprof_store (&ring->header.n_returns, n_returns);
  gprof_store (&ring->header.n_modules, n_modules);
  gprof_store (&ring->header.strings_used, strings_used);
  gprof_store (&ring->header.scripts_used, scripts_used);
  if (old == NULL)
    return;

  memcpy (ring->returns, old->returns, n_returns * sizeof *ring->returns);
  memcpy (ring->modules, old->modules, n_modules * sizeof *ring->modules);
  memcpy (ring->strings, old->strings, strings_used);
  memcpy (ring->scripts, old->scripts, scripts_used);
  for (unsigned i = 0; i < GPROF_MAX_INTERVAL_NAMES; i++)
    if (gprof_load (&old->interval_names[i]) != 0)
      gprof_store (&ring->interval_names[i], gprof_load (&old->interval_names[i]));
  ring->metadata.length = old->metadata.length;
  memcpy (ring->metadata.text, old->metadata.text, ring->metadata.length);
}

uint64_t
gprof_ring_get_pid_namespace (void)
{
  struct stat namespace;

  return stat ("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
}

static void
describe_process (GprofRing *ring, const GprofRing *old)
{
  ring->header.pid = getpid ();
  /* The one that forked us may be gone already. */
  ring->header.parent_pid = old == NULL          ? getppid ()
                            : chunk_data == NULL ? old->header.pid
                                                 : old->header.parent_pid;
  ring->header.pid_namespace = gprof_ring_get_pid_namespace ();
  ring->header.birth_ticks = gprof_time_read_birth_ticks ();

  long length = gprof_proc_read ("/proc/self/cmdline", ring->arguments, sizeof ring->arguments);
  if (length <= 0)
    length =
        stpncpy (ring->arguments, program_invocation_name, sizeof ring->arguments - 2) - ring->arguments + 1;
  ring->arguments_length = length;
}

static bool
map_writer (void)
{
  void *memory =
      mmap (NULL, sizeof *gprof_writer, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  if (memory == MAP_FAILED)
    return false;
  /* A child made by a bare clone runs no fork handler, and must find the writer closed. */
  madvise (memory, sizeof *gprof_writer, MADV_WIPEONFORK);
  madvise (memory, sizeof *gprof_writer, MADV_NOHUGEPAGE);
  gprof_writer = memory;
  return true;
}

/* The new tables take the old ones' address, so that no thread is ever left with a stale pointer to them. */
static bool
replace_ring (int fd, uint32_t n_chunks, uint32_t chunk_size)
{
  size_t data_size = (size_t) n_chunks * chunk_size;
  uint8_t *data = map (fd, data_size, GPROF_RING_TABLES_SIZE);
  GprofRing *ring = data != NULL ? map (fd, GPROF_RING_TABLES_SIZE, 0) : NULL;

  if (ring != NULL)
    {
      ring->header = (GprofRingHeader){ GPROF_RING_MAGIC, GPROF_RING_VERSION, chunk_size, n_chunks };
      /* First, as it refers to modules, and a forked child's parent goes on adding to both. */
      if (gprof_ring != NULL)
        gprof_learned_inherit (&ring->learned, &gprof_ring->learned);
      inherit_tables (ring, gprof_ring);
      describe_process (ring, gprof_ring);
      if (gprof_ring == NULL)
        gprof_ring = ring;
      else if (mremap (ring, GPROF_RING_TABLES_SIZE, GPROF_RING_TABLES_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
                       gprof_ring) == MAP_FAILED)
        {
          munmap (ring, GPROF_RING_TABLES_SIZE);
          ring = NULL;
        }
    }
  if (ring == NULL)
    {
      if (data != NULL)
        munmap (data, data_size);
      return false;
    }

  if (chunk_data != NULL)
    munmap (chunk_data, chunk_data_size);
  madvise (data, data_size, MADV_DONTFORK);
  chunk_data = data;
  chunk_data_size = data_size;
  return true;
}

static void
replace_heap (int fd, bool is_wanted)
{
  if (heap != NULL)
    munmap (heap, GPROF_HEAP_TABLES_SIZE);
  heap = is_wanted ? map (fd, GPROF_HEAP_TABLES_SIZE, GPROF_RING_TABLES_SIZE + chunk_data_size) : NULL;
  if (heap != NULL)
    madvise (heap, GPROF_HEAP_TABLES_SIZE, MADV_DONTFORK);
}

static GprofFailure
create_ring (uint64_t buffer_size, bool with_heap)
{
  uint64_t room = get_room_in_a_file ();
  uint64_t size = gprof_handoff_is_wanted () && room >= GPROF_MIN_BUFFER_SIZE ? GPROF_MIN (buffer_size, room)
                                                                              : buffer_size;
  uint32_t chunk_size = choose_chunk_size (size), n_chunks = size / chunk_size;
  size_t data_size = (size_t) n_chunks * chunk_size;
  /* Where a limit leaves room for only one of them, the ring comes first. */
  bool has_heap = with_heap && (data_size + GPROF_HEAP_TABLES_SIZE <= room || data_size > room);
  int fd = create_file (data_size + (has_heap ? GPROF_HEAP_TABLES_SIZE : 0));
  GprofFailure sharing = { fd < 0 ? GPROF_MESSAGE ("Cannot make a ring that another process can read") : NULL,
                           errno };
  GprofFailure failure = GPROF_SUCCESS;

  if ((gprof_writer != NULL || map_writer ()) && replace_ring (fd, n_chunks, chunk_size))
    {
      replace_heap (fd, has_heap);
      requested_size = buffer_size;
      is_heap_requested = with_heap;
      is_smaller_than_asked = size < buffer_size;
      gprof_handoff_send (fd, sharing);
    }
  else
    failure = (GprofFailure){ GPROF_MESSAGE ("Cannot map the ring"), errno };

  if (fd >= 0)
    gprof_proc_close (fd);
  return failure;
}

GprofFailure
gprof_ring_prepare (uint64_t buffer_size, bool with_heap)
{
  bool fits = chunk_data != NULL && buffer_size == requested_size && with_heap == is_heap_requested &&
              (heap == NULL || madvise (heap, GPROF_HEAP_TABLES_SIZE, MADV_REMOVE) == 0);
  GprofFailure failure = fits ? GPROF_SUCCESS : create_ring (buffer_size, with_heap);

  if (failure.message != NULL)
    return failure;

  gprof_ring_clear (gprof_ring);
  for (unsigned i = 0; i < GPROF_MAX_LANES; i++)
    gprof_ring->tick_costs[i] = (GprofTickCost){ 0 };
  gprof_store (&gprof_ring->header.warnings, is_smaller_than_asked << GPROF_WARNING_SMALLER_RING);
  return GPROF_SUCCESS;
}

void
gprof_ring_open_writer (void)
{
  if (chunk_data != NULL)
    gprof_ring_writer_open (gprof_writer, gprof_ring, chunk_data);
}

GprofRingView
gprof_ring_get_view (void)
{
  return (GprofRingView){ gprof_ring, chunk_data, gprof_ring->header.n_chunks, gprof_ring->header.chunk_size,
                          heap };
}

GprofHeapTables *
gprof_ring_get_heap (void)
{
  return heap;
}

void
gprof_ring_disown (void)
{
  chunk_data = NULL;
  heap = NULL;
  if (gprof_writer != NULL)
    madvise (gprof_writer, sizeof *gprof_writer, MADV_DONTNEED);
}

static bool
copy_out (int fd, const void *start, size_t length, size_t offset)
{
  return pwrite (fd, start, length, offset) == (ssize_t) length;
}

/* From the start of a table to the end of its row LAST. */
#define COPY_HEAP_ROWS(fd, table, last)                                                                      \
  copy_out (fd, heap->table, (gprof_load (&heap->header.last) + 1) * sizeof *heap->table,                    \
            GPROF_RING_TABLES_SIZE + chunk_data_size + offsetof (GprofHeapTables, table))

static bool
copy_out_heap (int fd)
{
  return copy_out (fd, &heap->header, sizeof heap->header, GPROF_RING_TABLES_SIZE + chunk_data_size) &&
         COPY_HEAP_ROWS (fd, blocks, n_blocks) && COPY_HEAP_ROWS (fd, objects, n_objects) &&
         COPY_HEAP_ROWS (fd, nodes, n_nodes) && COPY_HEAP_ROWS (fd, totals, n_totals);
}

int
gprof_ring_duplicate (void)
{
  int fd = create_file (chunk_data_size + (heap != NULL ? GPROF_HEAP_TABLES_SIZE : 0));
  bool copied =
      fd >= 0 && copy_out (fd, gprof_ring, sizeof *gprof_ring, 0) && (heap == NULL || copy_out_heap (fd));

  for (size_t i = 0; copied && i < gprof_ring->header.n_chunks; i++)
    {
      size_t offset = i * gprof_ring->header.chunk_size;

      copied = copy_out (fd, chunk_data + offset, (uint32_t) gprof_load (&gprof_ring->chunks[i].fill),
                         GPROF_RING_TABLES_SIZE + offset);
    }
  if (fd >= 0 && !copied)
    gprof_proc_close (fd);
  return copied ? fd : -1;
}
