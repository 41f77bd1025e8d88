/* Follows each long turn of a main loop from outside, and tells the ring's readers of it. */

#include "gprof-stalls.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gprof-current-dispatch.h"
#include "gprof-events.h"
#include "gprof-observe.h"
#include "gprof-origins.h"
#include "gprof-stall-news.h"
#include "gprof-threads.h"

/* A turn is followed once it has lasted this fraction of the threshold. */
#define EARLY 4
/* Readers check the announcement at least twice in this time. */
#define ANNOUNCEMENT_LIFE (2 * GPROF_SECOND)

/* Observations in a row of one dispatch. */
typedef struct
{
  const void *source;
  GprofCulpritName name;
  GprofRawFrame callback;
  int64_t duration;
} Run;

typedef struct
{
  uint32_t serial;
  int n_announcements;
  int64_t start;
  int64_t last_inspection;
  int64_t last_inside;  /* the loop, as against after it, */
  int64_t unsure_since; /* or zero */
  int64_t written_until;
  int64_t origin_written_at;
  GprofCurrentDispatch seen;
  Run current;
  Run longest;
} Turn;

static Turn turns[GPROF_MAX_THREADS];
static int64_t gap_start;
static int64_t gap_end;
static int64_t last_announcement;
static _Atomic uint32_t n_news; /* a futex */

uint32_t
gprof_stalls_count_news (void)
{
  return atomic_load (&n_news);
}

void
gprof_stalls_wait_for_news (uint32_t count, int64_t timeout)
{
  struct timespec time = gprof_timespec (timeout);

  syscall (SYS_futex, &n_news, FUTEX_WAIT_PRIVATE, count, timeout != INT64_MAX ? &time : NULL);
}

void
gprof_stalls_make_news (void)
{
  atomic_fetch_add (&n_news, 1);
  syscall (SYS_futex, &n_news, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void
gprof_stalls_note_gap (int64_t start, int64_t end)
{
  gap_start = start;
  gap_end = end;
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_PROFILER, GPROF_NAME_STOPPED, start,
                                     end, .on_main_thread = true });
}

static bool
is_stall (int64_t start, int64_t end)
{
  int64_t threshold = gprof_ring->header.stall_threshold;
  int64_t overlap = GPROF_MAX (GPROF_MIN (end, gap_end) - GPROF_MAX (start, gap_start), 0);

  return threshold != 0 && start >= gprof_ring->header.start_time && end - start - overlap > threshold;
}

static void
announce (int64_t start, int64_t end)
{
  GprofRingHeader *header = &gprof_ring->header;

  gprof_sequence_begin (&header->stall_sequence);
  gprof_store (&header->stall_end, end);
  if (atomic_exchange (&header->stall_start, start) != start)
    atomic_fetch_add (&header->stall_serial, 1);
  gprof_sequence_end (&header->stall_sequence);
  last_announcement = gprof_now ();
  gprof_stalls_make_news ();
}

/* The start is written first, so if it is already the next stall's, the two are in the wrong order. */
static void
announce_ended (GprofLoopState *loop)
{
  int64_t end = gprof_load (&loop->stall_end) != 0 ? atomic_exchange (&loop->stall_end, 0) : 0;
  int64_t start = gprof_load (&loop->stall_start);

  if (is_stall (start, end))
    announce (start, end);
}

/* The header has room for one stall. If another loop's has taken the place of ours and ended, readers must
 * still learn that ours goes on. */
static void
announce_open (Turn *turn, int64_t now)
{
  if (turn->n_announcements == 0 || (turn->n_announcements == 1 && gprof_ring->header.stall_end != 0 &&
                                     now - last_announcement > ANNOUNCEMENT_LIFE))
    {
      turn->n_announcements++;
      announce (turn->start, 0);
    }
}

static void
publish (GprofThread *thread, int64_t start, const Run *run)
{
  const GprofOpenStall *published = &gprof_thread_get_entry (thread)->stall;

  if (start == published->start && (start == 0 || (run->callback == published->callback &&
                                                   run->name.origin.links[0].flow == published->origin &&
                                                   strcmp (run->name.source, published->source) == 0)))
    return;

  GprofThreadEntry *entry = gprof_threads_begin_edit (thread);
  entry->stall.start = start;
  entry->stall.callback = run->callback;
  entry->stall.origin = run->name.origin.links[0].flow;
  memcpy (entry->stall.source, run->name.source, sizeof entry->stall.source);
  gprof_threads_end_edit (entry);
}

/* The open stall is out of the reach of recycling, but its origin is not. */
static void
keep_origin_in_ring (Turn *turn, const GprofThread *thread, int64_t now)
{
  const GprofOrigin *origin = &turn->current.name.origin;
  int64_t whole_since = gprof_load (&gprof_ring->header.whole_since);

  if (origin->links[0].flow == gprof_thread_get_entry (thread)->stall.origin &&
      (whole_since == 0 || turn->origin_written_at > whole_since + (now - whole_since) / 2))
    return;
  gprof_origins_write (origin, true);
  turn->origin_written_at = now;
}

/* What was seen stands in for the loop's own account, where that is missing or names nothing. */
static void
close_stall (Turn *turn, GprofThread *thread)
{
  if (turn->last_inside > turn->written_until && is_stall (turn->start, turn->last_inside))
    {
      const GprofRawValue values[] = { { .text = turn->longest.name.source },
                                       { .text = "" },
                                       { turn->longest.name.origin.links[0].flow } };

      gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_LOOP, GPROF_NAME_STALL_SO_FAR,
                                         turn->start, turn->last_inside, GPROF_SCHEMA_STALL, "ssw", values,
                                         .frame = turn->longest.callback, .tid = gprof_load (&thread->tid) });
      gprof_origins_write (&turn->longest.name.origin, true);
      turn->written_until = turn->last_inside;
      turn->n_announcements = 0;
      announce (turn->start, turn->last_inside);
    }
  publish (thread, 0, &turn->current);
}

static void
extend_run (Turn *turn, int64_t now)
{
  const GprofCurrentDispatch *seen = &turn->seen;
  Run *run = &turn->current;

  /* A source that removes itself has no callback for the rest of its dispatch. */
  if (seen->source != run->source || seen->name.origin.links[0].flow != run->name.origin.links[0].flow ||
      (seen->name.callback != run->name.callback && seen->name.callback != 0))
    *run = (Run){ seen->source, seen->name, gprof_observe_function (seen->name.callback) };
  memcpy (run->name.source, seen->name.source, sizeof run->name.source);
  run->duration += now - turn->last_inspection;
  if (run->duration > turn->longest.duration)
    turn->longest = *run;
}

/* Returns whether the thread is still in its loop, which it may simply have left for good. */
static bool
follow (Turn *turn, int64_t now)
{
  GprofDispatchPlace kind = turn->seen.kind;

  turn->unsure_since = kind == GPROF_PLACE_UNSURE ? turn->unsure_since ?: now : 0;
  if (kind != GPROF_PLACE_OUTSIDE)
    extend_run (turn, now);
  turn->last_inspection = now;
  if (kind == GPROF_PLACE_OUTSIDE || (kind == GPROF_PLACE_UNSURE && !is_stall (turn->unsure_since, now)))
    return false;
  turn->last_inside = now;
  return true;
}

/* Takes up a turn that began before the recording, unless the loop has just spoken for itself. */
static void
adopt_turn (GprofLoopState *loop, int64_t start)
{
  if (gprof_load (&loop->turn_start) == 0 &&
      atomic_compare_exchange_strong (&loop->turn_start, &(int64_t){ 0 }, start))
    gprof_store (&gprof_ring->header.has_loop, true);
}

void
gprof_stalls_end_thread (GprofThread *thread)
{
  Turn *turn = &turns[gprof_thread_get_index (thread)];

  if (turn->start != 0 && turn->serial == gprof_load (&thread->serial))
    close_stall (turn, thread);
  if (turn->start != 0)
    turn->start = 0;
  announce_ended (&thread->loop);
}

void
gprof_stalls_check_thread (GprofThread *thread, int64_t now)
{
  Turn *turn = &turns[gprof_thread_get_index (thread)];
  int64_t start = gprof_loop_state_get_turn_start (&thread->loop),
          threshold = gprof_ring->header.stall_threshold;
  bool is_long = start > 0 && threshold != 0 && now - start > threshold / EARLY;

  if (!is_long || start != turn->start || turn->serial != gprof_load (&thread->serial))
    gprof_stalls_end_thread (thread);
  if (is_long != gprof_load (&thread->loop.wants_position))
    gprof_store (&thread->loop.wants_position, is_long);
  if (!is_long)
    return;

  if (turn->start == 0)
    *turn = (Turn){ gprof_load (&thread->serial), .start = start, .last_inspection = start };
  gprof_current_dispatch_update (&turn->seen, thread, start);
  if (gprof_loop_state_get_turn_start (&thread->loop) != start)
    return;

  if (!follow (turn, now))
    {
      close_stall (turn, thread);
      /* Without a stack or a record, nothing has been seen yet. */
      if (turn->unsure_since == 0 &&
          (turn->seen.position_time != 0 || gprof_load (&thread->loop.record) != NULL))
        gprof_store (&thread->loop.unseen_since, 0);
      return;
    }
  adopt_turn (&thread->loop, start);
  if (is_stall (start, now))
    {
      keep_origin_in_ring (turn, thread, now);
      publish (thread, start, &turn->current);
      announce_open (turn, now);
    }
}
