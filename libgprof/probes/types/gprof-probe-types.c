/* The probe “types”, which learns names for stripped functions on the watcher's thread. */

#include <sys/auxv.h>

#include "gprof-entry-point.h"
#include "gprof-gobject.h"
#include "gprof-type-walk.h"
#include "libgprof/recorder/gprof-learned.h"
#include "libgprof/recorder/gprof-probes.h"
#include "libgprof/recorder/gprof-watcher.h"
#include "libgprof/recorder/signal/gprof-clock.h"
#include "libgprof/recorder/signal/gprof-ring-writer.h"

#define PERIOD (40 * GPROF_MS)
/* The watcher has threads to look at. */
#define LONGEST_STEP GPROF_MS
/* How often to seek GObject while no new library runs. */
#define SEARCH_PERIOD (2 * GPROF_SECOND)

static GprofGObjectState state;

static void
report (bool has_memory)
{
  const char *reason = !has_memory ? GPROF_MESSAGE ("the process cannot read /proc/self/mem")
                       : state == GPROF_GOBJECT_ABSENT ? GPROF_MESSAGE ("the process has no GObject library")
                       : state == GPROF_GOBJECT_UNKNOWN
                           ? GPROF_MESSAGE ("this GLib keeps its types in an unknown way")
                           : NULL;

  gprof_probe_report (GPROF_PROBE_TYPES,
                      reason == NULL ? GPROF_PROBE_STATE_ON : GPROF_PROBE_STATE_UNAVAILABLE, reason);
}

static void
suggest_main (void)
{
  uintptr_t entry = getauxval (AT_ENTRY), main = gprof_entry_point_find_main (entry);

  if (main == 0)
    return;
  gprof_learned_suggest ((void *) entry, "_start");
  gprof_learned_suggest ((void *) main, "main");
}

static void
search (int64_t now, bool is_last)
{
  static int64_t next_search;
  static uint32_t n_modules;

  if (next_search == 0)
    suggest_main ();
  if (now < next_search && n_modules == gprof_load (&gprof_ring->header.n_modules) && !is_last)
    return;

  n_modules = gprof_load (&gprof_ring->header.n_modules);
  GprofGObjectState before = state;
  state = gprof_gobject_find ();
  /* At first sight, it may be about to be initialized. */
  next_search = now + (state != before ? 0 : SEARCH_PERIOD);
}

static bool
learn (int64_t sleep)
{
  static int64_t next_walk, walk_start;
  GprofRingHeader *header = &gprof_ring->header;
  int64_t now = gprof_now ();
  bool is_last = sleep == GPROF_WATCHER_ENDS;
  /* The first frame makes the classes of render nodes, and a recording may end with it. */
  bool is_awaited = gprof_acquire (&header->has_drawn) &&
                    gprof_load (&header->learned_until) < gprof_load (&header->startup_end);
  const char *reason;

  /* The last call comes when the recording has stopped, and no probe is active. */
  if ((now < next_walk && sleep < PERIOD && !is_awaited) ||
      gprof_probe_get_state (GPROF_PROBE_TYPES, &reason) == GPROF_PROBE_STATE_OFF)
    return false;

  const GprofMemory *memory = gprof_gobject_begin ();
  bool is_done = true;
  walk_start = walk_start ?: now;
  if (memory != NULL)
    {
      if (state != GPROF_GOBJECT_FOUND)
        search (now, is_last);
      gprof_learned_add_suggestions (memory);
      if (state == GPROF_GOBJECT_FOUND)
        is_done = gprof_type_walk (memory, is_last ? INT64_MAX : now + LONGEST_STEP);
      /* That may have been the rest of a walk, which had passed some types before they were made. */
      if (state == GPROF_GOBJECT_FOUND && is_last)
        gprof_type_walk (memory, INT64_MAX);
      gprof_gobject_end ();
    }
  report (memory != NULL);
  if (is_last)
    gprof_probe_publish (GPROF_PROBE_TYPES);
  if (is_done)
    {
      gprof_release (&header->learned_until, walk_start);
      walk_start = 0;
    }
  next_walk = is_done ? now + PERIOD : now;
  return !is_done;
}

static void
start (void *unused)
{
  if (atomic_exchange (&gprof_watcher_task, learn) == NULL)
    gprof_probe_report (GPROF_PROBE_TYPES, GPROF_PROBE_STATE_ON, NULL);
}

const GprofProbe gprof_probe_types = { { [GPROF_HOOK_START] = start } };
