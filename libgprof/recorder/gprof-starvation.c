/* Follows a source that is ready while its loop dispatches others of a higher priority. */

#include "gprof-starvation.h"

#include <limits.h>

#include "gprof-events.h"
#include "gprof-loop-sums.h"

#define SEARCHES_PER_THRESHOLD 4
/* Any source may have to let one other go first. */
#define MIN_TURNS 2
#define N_HOGS 4

static GPROF_THREAD_LOCAL struct
{
  const void *context;
  int64_t turn_start;
  /* Of this turn's dispatches and of the last one's; INT_MAX for none. */
  int priority;
  int last_priority;
  /* No wait that is found later began before this. */
  int64_t known_until;

  const void *waiter;
  unsigned waiter_id;
  int waiter_priority;
  unsigned n_turns;
  int64_t start;
  int64_t stalled;
  int64_t last_seen;
  GprofLoopEntry *entry;
} self;

/* The sources that have had most of each loop's wait. */
static GprofDispatchSum all_hogs[GPROF_MAX_LOOPS][N_HOGS];

static GprofDispatchSum *
get_hogs (void)
{
  return all_hogs[self.entry - gprof_ring->loops];
}

static int64_t
get_threshold (void)
{
  return gprof_load (&gprof_ring->header.stall_threshold);
}

/* The wait has lasted until this turn. Stalls are told of by themselves, so it must be long without them. */
static void
extend (void)
{
  GprofOpenStarvation *open = &self.entry->starvation;
  const GprofDispatchSum *hogs = get_hogs (), *worst = hogs;

  self.last_seen = self.turn_start;
  if (self.n_turns < MIN_TURNS || self.last_seen - self.start - self.stalled <= get_threshold ())
    return;
  for (unsigned i = 1; i < N_HOGS; i++)
    worst = hogs[i].time > worst->time ? &hogs[i] : worst;
  open->callback = worst->callback;
  memcpy (open->source, worst->source, sizeof open->source);
  open->priority = self.waiter_priority;
  open->end = self.last_seen;
  open->start = self.start;
}

void
gprof_starvation_end (void)
{
  if (self.waiter == NULL)
    return;
  self.waiter = NULL;
  self.known_until = self.turn_start;

  /* A new ring has none, or another thread's. */
  GprofOpenStarvation *open = &self.entry->starvation;
  if (open->start != self.start)
    return;

  const GprofRawValue values[] = {
    { .text = open->source }, { .text = "" }, { .text = open->waiter }, { open->priority }
  };
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_LOOP, GPROF_NAME_STARVATION,
                                     open->start, open->end, GPROF_SCHEMA_STARVATION, "sssi", values,
                                     .frame = open->callback });
  open->start = 0;
}

void
gprof_starvation_begin_turn (const void *context, int64_t previous, int64_t now)
{
  /* A poll that waits has nothing ready. */
  bool is_new = previous == 0 || context != self.context ||
                (previous < 0 && now + previous > get_threshold () / SEARCHES_PER_THRESHOLD);

  self.last_priority = is_new ? INT_MAX : self.priority;
  self.priority = INT_MAX;
  self.context = context;
  self.turn_start = now;
  self.n_turns++;
  if (self.last_priority >= GPROF_PATIENT_PRIORITY)
    self.known_until = now;
  if (GPROF_UNLIKELY (self.waiter != NULL) && self.last_priority >= self.waiter_priority)
    gprof_starvation_end ();
}

void
gprof_starvation_note_stall (int64_t start, int64_t end)
{
  self.stalled += end - start;
  if (self.waiter == NULL)
    self.known_until = end;
}

bool
gprof_starvation_wants_search (int *priority, const void **waiter)
{
  int64_t threshold = get_threshold ();

  *priority = self.last_priority;
  *waiter = self.waiter;
  return self.turn_start - self.known_until > threshold / SEARCHES_PER_THRESHOLD && threshold != 0 &&
         gprof_this_thread != NULL;
}

static void
begin (GprofReadySource found)
{
  self.entry = gprof_loop_sums_get_entry (gprof_this_thread);
  if (self.entry == NULL)
    return;

  self.waiter = found.source;
  self.waiter_id = found.source->id;
  self.waiter_priority = found.source->priority;
  self.start = GPROF_MAX (self.turn_start - found.overdue, self.known_until);
  self.last_seen = self.turn_start;
  self.n_turns = self.stalled = 0;
  memset (get_hogs (), 0, sizeof all_hogs[0]);
  gprof_sources_copy_name (found.source, self.entry->starvation.waiter);
}

void
gprof_starvation_note_search (GprofReadySource found)
{
  /* One that fell due since the last search was put off in between. */
  if (found.source != NULL && found.source == self.waiter && found.source->id == self.waiter_id &&
      (found.overdue == 0 || self.turn_start - found.overdue <= self.last_seen))
    extend ();
  else
    {
      gprof_starvation_end ();
      if (found.source != NULL)
        begin (found);
    }
  self.known_until = self.turn_start;
}

void
gprof_starvation_begin_dispatch (const GprofSource *source)
{
  self.priority = source->priority;
  if (GPROF_LIKELY (source != self.waiter))
    return;
  if (source->id == self.waiter_id)
    extend ();
  gprof_starvation_end ();
}

/* A newcomer takes the place of the least. */
void
gprof_starvation_end_dispatch (const GprofDispatchSum *sum, int64_t time)
{
  if (GPROF_LIKELY (self.waiter == NULL) || sum == NULL || self.priority >= self.waiter_priority)
    return;

  GprofDispatchSum *hogs = get_hogs (), *least = hogs;
  for (GprofDispatchSum *hog = hogs; hog < hogs + N_HOGS; hog++)
    if (hog->address == sum->address && strcmp (hog->source, sum->source) == 0)
      {
        hog->time += time;
        return;
      }
    else if (hog->time < least->time)
      least = hog;
  *least = *sum;
  least->time = time;
}
