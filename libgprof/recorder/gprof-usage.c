/* Measures the memory, descriptors and threads of the process and of the recorder. */

#include "gprof-usage.h"

#include <link.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gprof-account.h"
#include "gprof-events.h"
#include "gprof-own-threads.h"
#include "gprof-proc.h"
#include "gprof-ring.h"
#include "gprof-threads.h"
#include "gprof-ticks.h"
#include "signal/gprof-strings.h"
#include "signal/gprof-unwind-stack.h"

#define COUNTER_PERIOD (50 * GPROF_MS)
#define FIRST_HISTORY_STEP (50 * GPROF_MS)
#define MEMORY_PERIOD GPROF_SECOND
#define WATCHER_STACK_IN_USE (16 * 1024)
/* CPU time that no thread of ours has is written once there is this much. */
#define SMALLEST_UNSEEN (5 * GPROF_MS)

static int64_t history_step;
static int64_t last_counters;
static int64_t last_memory;
static int64_t last_host_cpu;
static int64_t unseen_origin;

static uint64_t
count_resident (const void *start, size_t size)
{
  size_t page = getpagesize ();
  uintptr_t end = (uintptr_t) start + size;
  unsigned char pages[1024];
  uint64_t total = 0;

  for (uintptr_t next = (uintptr_t) start & -page; next < end; next += sizeof pages * page)
    {
      size_t n_pages = GPROF_MIN ((end - next + page - 1) / page, sizeof pages);

      if (mincore ((void *) next, n_pages * page, pages) == 0)
        for (size_t i = 0; i < n_pages; i++)
          total += (pages[i] & 1) * page;
    }
  return total;
}

static uint64_t
measure_chunks (void)
{
  uint64_t page = getpagesize (), total = 0;

  for (uint32_t i = 0; i < gprof_ring->header.n_chunks; i++)
    {
      const GprofChunk *chunk = &gprof_ring->chunks[i];

      total +=
          (GPROF_MAX (gprof_load (&chunk->touched), (uint32_t) gprof_load (&chunk->fill)) + page - 1) & -page;
    }
  return total;
}

/* libunwind's own data, which only the rule cache uses. Its ranges are taken once, as that needs the loader's
 * lock. Threads that make the first start together write the same values. */
static struct
{
  const void *_Atomic start;
  _Atomic size_t size;
} unwinder_data[4];

static int
note_unwinder_data (struct dl_phdr_info *module, size_t size, void *count)
{
  size_t *n_ranges = count;

  for (unsigned i = 0; i < module->dlpi_phnum && strstr (module->dlpi_name, "/libunwind") != NULL; i++)
    if (module->dlpi_phdr[i].p_type == PT_LOAD && (module->dlpi_phdr[i].p_flags & PF_W) != 0 &&
        *n_ranges < GPROF_LENGTH (unwinder_data))
      {
        unwinder_data[*n_ranges].start = (void *) (module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
        unwinder_data[(*n_ranges)++].size = module->dlpi_phdr[i].p_memsz;
      }
  return 0;
}

void
gprof_usage_find_unwinder (void)
{
  dl_iterate_phdr (note_unwinder_data, &(size_t){ 0 });
}

static const void *_Atomic heap_index;
static _Atomic size_t heap_index_size;

void
gprof_usage_set_heap_index (const void *start, size_t size)
{
  heap_index = start;
  heap_index_size = size;
}

void
gprof_usage_measure_recorder (void)
{
  extern char __bss_start[] __attribute__ ((visibility ("hidden"))),
      _end[] __attribute__ ((visibility ("hidden")));

  _Atomic uint64_t *memory = gprof_ring->header.memory;
  const GprofHeapTables *heap = gprof_ring_get_heap ();
  uint64_t rules = count_resident (gprof_rule_cache, sizeof gprof_rule_cache) +
                   count_resident (gprof_unwind_stack, sizeof gprof_unwind_stack);
  uint64_t string_index = count_resident (&gprof_string_index, sizeof gprof_string_index);
  uint64_t other_statics = count_resident (__bss_start, _end - __bss_start) - rules - string_index;

  for (unsigned i = 0; i < GPROF_LENGTH (unwinder_data); i++)
    rules += count_resident (unwinder_data[i].start, unwinder_data[i].size);

  gprof_store (&memory[GPROF_MEMORY_CHUNKS], measure_chunks ());
  gprof_store (&memory[GPROF_MEMORY_TABLES], count_resident (gprof_ring, offsetof (GprofRing, strings)));
  gprof_store (&memory[GPROF_MEMORY_RULES], rules);
  gprof_store (&memory[GPROF_MEMORY_HEAP_TABLES], heap != NULL ? count_resident (heap, sizeof *heap) : 0);
  gprof_store (&memory[GPROF_MEMORY_HEAP_INDEX], count_resident (heap_index, heap_index_size));
  gprof_store (&memory[GPROF_MEMORY_THREADS],
               other_statics + count_resident (gprof_writer, sizeof *gprof_writer) + WATCHER_STACK_IN_USE);
  gprof_store (&memory[GPROF_MEMORY_STRINGS],
               string_index + count_resident (gprof_ring->strings,
                                              sizeof gprof_ring->strings + sizeof gprof_ring->scripts));
}

/* The process's own figures leave ours out, or a ring that fills would pass for a leak. */
static int64_t
get_own_shared (void)
{
  return measure_chunks () + gprof_load (&gprof_ring->header.memory[GPROF_MEMORY_TABLES]) +
         gprof_load (&gprof_ring->header.memory[GPROF_MEMORY_HEAP_TABLES]);
}

static int64_t
get_own_private (void)
{
  _Atomic uint64_t *memory = gprof_ring->header.memory;

  return gprof_load (&memory[GPROF_MEMORY_RULES]) + gprof_load (&memory[GPROF_MEMORY_THREADS]) +
         gprof_load (&memory[GPROF_MEMORY_HEAP_INDEX]);
}

static double
count_descriptors (void)
{
  struct stat folder;

  /* Linux 6.2 gives the count as the size. */
  if (stat ("/proc/self/fd", &folder) == 0 && folder.st_size > 0)
    return folder.st_size;

  int count = gprof_proc_list ("/proc/self/fd", NULL, NULL);
  return count >= 0 ? count : NAN;
}

static double
read_size (const char *status, const char *key, int64_t ours)
{
  return GPROF_MAX ((int64_t) gprof_proc_find_number (status, key, 10) * 1024 - ours, 0);
}

static void
add_history_row (int64_t now)
{
  GprofHistory *history = &gprof_ring->history;
  GprofHistoryRow row = { now };
  char status[4096];

  if (gprof_proc_read_status (gettid (), status, sizeof status) <= 0)
    return;
  row.values[GPROF_HISTORY_ANONYMOUS] = read_size (status, "\nRssAnon:", get_own_private ());
  row.values[GPROF_HISTORY_FILE] = read_size (status, "\nRssFile:", 0);
  row.values[GPROF_HISTORY_SHARED] = read_size (status, "\nRssShmem:", get_own_shared ());
  row.values[GPROF_HISTORY_DESCRIPTORS] = count_descriptors ();
  row.values[GPROF_HISTORY_THREADS] =
      gprof_proc_find_number (status, "\nThreads:", 10) - 1 - gprof_own_threads_count ();
  for (unsigned i = 0; i < GPROF_HISTORY_COUNTERS; i++)
    row.values[GPROF_HISTORY_FIRST_COUNTER + i] = gprof_load (&gprof_counter_values[i]);

  gprof_sequence_begin (&history->sequence);
  if (history->length == GPROF_HISTORY_LENGTH)
    {
      history->length /= 2;
      for (uint32_t i = 1; i < history->length; i++)
        history->rows[i] = history->rows[2 * i];
      history_step = GPROF_MAX (2 * history_step, (now - history->rows[0].time) / history->length);
    }
  history->rows[history->length++] = row;
  gprof_sequence_end (&history->sequence);
}

void
gprof_usage_reset (void)
{
  gprof_sequence_begin (&gprof_ring->history.sequence);
  gprof_ring->history.length = 0;
  gprof_sequence_end (&gprof_ring->history.sequence);
  for (unsigned i = 0; i < GPROF_HISTORY_COUNTERS; i++)
    {
      gprof_store (&gprof_ring->history.counters[i], 0);
      gprof_store (&gprof_counter_values[i], NAN);
    }
  history_step = FIRST_HISTORY_STEP;
}

static int64_t
find_unseen_cpu (int64_t process_cpu, bool exactly)
{
  return process_cpu - gprof_read_clock (CLOCK_THREAD_CPUTIME_ID) - gprof_account_sum_cpu (exactly) -
         unseen_origin;
}

/* Threads can come and go between two inspections. Their time is shown, and given to nobody. */
static void
write_unseen_cpu (int64_t now, int64_t process_cpu)
{
  static const GprofThread nobody;
  int64_t unseen = find_unseen_cpu (process_cpu, false);

  if (unseen < SMALLEST_UNSEEN || (unseen = find_unseen_cpu (process_cpu, true)) < SMALLEST_UNSEEN)
    return;

  GprofLane *lane = gprof_lane_acquire (gprof_writer, 0, 0);
  unseen_origin += unseen;
  if (lane != NULL)
    {
      gprof_thread_write_sample (&nobody, lane, &(GprofRawSample){ GPROF_ACTIVITY_UNSAMPLED, now, unseen });
      gprof_lane_release (lane);
    }
}

void
gprof_usage_begin (int64_t now)
{
  last_counters = now;
  last_memory = 0;

  int64_t process_cpu = gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID);
  last_host_cpu = process_cpu - gprof_load (&gprof_ring->header.own_cpu);
  unseen_origin += find_unseen_cpu (process_cpu, true);
}

void
gprof_usage_update (int64_t now, bool is_to_be_read)
{
  const GprofHistory *history = &gprof_ring->history;
  char statm[128], *resident;

  if (now - last_counters < COUNTER_PERIOD)
    {
      if (is_to_be_read)
        write_unseen_cpu (now, gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID));
      return;
    }

  if (now - last_memory >= MEMORY_PERIOD)
    {
      gprof_usage_measure_recorder ();
      gprof_ticks_measure_queue ();
      last_memory = now;
    }
  if (history->length == 0 || now - history->rows[history->length - 1].time >= history_step)
    add_history_row (now);

  if (gprof_proc_read ("/proc/self/statm", statm, sizeof statm) > 0 &&
      (resident = strchr (statm, ' ')) != NULL)
    gprof_events_set_builtin_counter (
        "Resident memory", GPROF_RAW_UNIT_BYTES,
        GPROF_MAX (strtoll (resident, NULL, 10) * getpagesize () - get_own_shared () - get_own_private (),
                   0));

  int64_t process_cpu = gprof_read_clock (CLOCK_PROCESS_CPUTIME_ID);
  int64_t host_cpu = GPROF_MAX (process_cpu - gprof_load (&gprof_ring->header.own_cpu), last_host_cpu);
  gprof_events_set_builtin_counter (
      "CPU use", GPROF_RAW_UNIT_PERCENT,
      (double) (int64_t) (1000.0 * (host_cpu - last_host_cpu) / (now - last_counters)) / 10);
  write_unseen_cpu (now, process_cpu);
  last_host_cpu = host_cpu;
  last_counters = now;
}
