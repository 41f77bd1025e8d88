/* The probe “heap”: sampled allocations, and live objects. */

#include <errno.h>
#include <malloc.h>

#include "gprof-heap-blocks.h"
#include "gprof-heap-hooks.h"
#include "gprof-heap-objects.h"
#include "libgprof/recorder/gprof-at-fork.h"
#include "libgprof/recorder/gprof-observe.h"
#include "libgprof/recorder/gprof-probes.h"
#include "libgprof/recorder/gprof-ring.h"

#define PATIENCE (100 * GPROF_MS)
/* The allocator adds up its free blocks to tell its total, which is slow where there are many. */
#define TOTAL_PERIOD (100 * GPROF_MS)
#define TOTAL_BACK_OFF 1000
#define SLOWEST_TOTAL (4 * GPROF_MS)

/* Guards the next two. */
static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static GprofHeapHooks hooks;
static bool is_installed;

static _Atomic uint32_t flags;
static _Atomic bool is_forked;
static _Atomic int64_t next_total;

static void
publish_flags (void)
{
  GprofHeapTables *tables = gprof_heap_lock ();

  if (tables == NULL)
    return;
  gprof_store (&tables->header.flags, gprof_load (&flags));
  gprof_heap_unlock ();
}

static void before_dlsym (void);

/* The caller may be inside dl_iterate_phdr(), whose lock the mutex's holder may be waiting for. */
static void
hook_new_modules (bool always_reports)
{
  struct timespec deadline = gprof_timespec (gprof_read_clock (CLOCK_REALTIME) + PATIENCE);

  if (!gprof_heap_is_open () || pthread_mutex_timedlock (&mutex, &deadline) != 0)
    return;
  if (!is_installed)
    gprof_heap_hooks_watch_loader (before_dlsym);
  is_installed = true;
  if (gprof_heap_hooks_install (&hooks) || always_reports)
    {
      gprof_store (&flags, hooks.flags);
      publish_flags ();
      gprof_probe_report (GPROF_PROBE_HEAP,
                          hooks.no_blocks != NULL && hooks.no_objects != NULL ? GPROF_PROBE_STATE_UNAVAILABLE
                                                                              : GPROF_PROBE_STATE_ON,
                          hooks.no_blocks ?: hooks.no_objects);
    }
  pthread_mutex_unlock (&mutex);
}

/* A forked child may have inherited the loader's list locked, which dlsym() alone would not mind. */
static void
before_dlsym (void)
{
  int saved_errno = errno;

  if (gprof_heap_is_open () && !gprof_load (&is_forked))
    hook_new_modules (false);
  errno = saved_errno;
}

/* It takes the allocator's locks, so not on the watcher, nor in exit(), which a signal handler may call. */
static void
read_total (bool is_start)
{
  if ((gprof_load (&flags) & GPROF_HEAP_OTHER_ALLOCATOR) != 0 || !gprof_heap_is_open ())
    return;

  int64_t before = gprof_read_clock (CLOCK_THREAD_CPUTIME_ID);
  struct mallinfo2 info = mallinfo2 ();
  int64_t cost = gprof_read_clock (CLOCK_THREAD_CPUTIME_ID) - before;
  GprofHeapTables *tables = gprof_heap_lock ();

  gprof_store (&next_total, cost > SLOWEST_TOTAL
                                ? INT64_MAX
                                : gprof_now () + GPROF_MAX (TOTAL_PERIOD, cost * TOTAL_BACK_OFF));
  if (tables == NULL)
    return;
  gprof_store (is_start ? &tables->header.in_use_at_start : &tables->header.in_use,
               info.uordblks + info.hblkhd);
  if (!is_start)
    gprof_store (&tables->header.live_then, GPROF_MAX (gprof_heap_get_index ()->live_bytes, 0));
  gprof_heap_unlock ();
}

static void
open_tables (void *context)
{
  const GprofSettings *settings = context;
  GprofHeapTables *tables = gprof_ring_get_heap ();

  if (tables == NULL || !gprof_heap_map ())
    {
      gprof_probe_report (GPROF_PROBE_HEAP, GPROF_PROBE_STATE_UNAVAILABLE,
                          GPROF_MESSAGE ("a limit (ulimit -f or -v) leaves no room for its tables"));
      return;
    }
  gprof_store (&tables->header.flags, gprof_load (&flags));
  gprof_store (&tables->header.interval, settings->heap_interval);
  gprof_release (&tables->header.start_time, gprof_now ());
  gprof_heap_set_interval (settings->heap_interval);
  gprof_heap_open (tables);
}

static void
start (void *unused)
{
  hook_new_modules (true);
  read_total (true);
  gprof_store (&next_total, 0);
}

static void
update (void *unused)
{
  hook_new_modules (false);
  if (gprof_now () >= gprof_load (&next_total))
    read_total (false);
}

static void
capture (void *unused)
{
  read_total (false);
}

static void
inspect (void *context)
{
  const GprofInspection *inspection = context;
  GprofHeapTables *tables = gprof_heap_try_lock ();

  if (tables == NULL)
    return;
  gprof_heap_update_types (tables, gprof_load (&inspection->thread->tid));
  gprof_heap_unlock ();
}

static void
flush (void *unused)
{
  GprofHeapTables *tables = gprof_heap_lock ();

  if (tables == NULL)
    return;
  gprof_heap_update_types (tables, 0);
  gprof_heap_unlock ();
}

static void
close_tables (void *unused)
{
  GprofHeapTables *tables = gprof_heap_lock ();

  if (tables == NULL)
    return;
  gprof_heap_update_types (tables, 0);
  gprof_heap_set_interval (GPROF_MAX_HEAP_INTERVAL);
  gprof_heap_close ();
  gprof_heap_unlock ();
}

static void
after_fork_in_child (void)
{
  mutex = (pthread_mutex_t) PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  gprof_store (&is_forked, true);
}

__attribute__ ((constructor)) static void
load (void)
{
  gprof_at_fork (NULL, NULL, after_fork_in_child);
}

const GprofProbe gprof_probe_heap = { {
    [GPROF_HOOK_START] = start,
    [GPROF_HOOK_UPDATE] = update,
    [GPROF_HOOK_CAPTURE] = capture,
    [GPROF_HOOK_INSPECT] = inspect,
    [GPROF_HOOK_OPEN] = open_tables,
    [GPROF_HOOK_FLUSH] = flush,
    [GPROF_HOOK_CLOSE] = close_tables,
} };
