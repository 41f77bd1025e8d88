/* Remembers where sources and tasks came from. */

#include "gprof-origins.h"

#include "gprof-events-walk.h"
#include "gprof-events.h"
#include "gprof-lru.h"
#include "gprof-sources.h"
#include "gprof-threads.h"

/* Each frame of an animation has the same ancestors, which would otherwise fill most of the ring. */
#define REWRITE_PERIOD (250 * GPROF_MS)

/* The innermost frames, leaf first, as gprof_put_frame() writes them. */
typedef struct
{
  uint8_t size;
  uint8_t frames[GPROF_LRU_VALUE_SIZE - 1];
} Stack;

_Static_assert(sizeof (GprofOrigin) <= GPROF_LRU_VALUE_SIZE, "An origin is a value in a table");

static GprofLru origins;
/* Apart from the origins, as most of those share a few stacks. */
static GprofLru stacks;

static uint64_t
keep_stack (const GprofRawFrame *frames, uint32_t depth)
{
  uint64_t key = 0;

  for (uint32_t i = 0; i < depth; i++)
    key = ((key << 23 | key >> 41) ^ frames[i]) * UINT64_C (0x9e3779b97f4a7c15);
  key |= 1;
  if (gprof_lru_get (&stacks, key, NULL, 0))
    return key;

  Stack stack = { 0 };
  uint8_t *out = stack.frames;
  uint32_t i = 0;

  for (; i < depth && out + 2 * sizeof *frames <= stack.frames + sizeof stack.frames; i++)
    out = gprof_put_frame (out, frames[i]);
  if (i < depth)
    out = gprof_put_frame (out, GPROF_FRAME_TRUNCATED);
  stack.size = out - stack.frames;
  gprof_lru_put (&stacks, key, &stack, sizeof stack);
  return key;
}

/* A callback that queues itself again, directly or not, would push its first cause out of the chain. So a
 * link takes the place of an earlier one with its stack. */
static void
inherit (GprofOrigin *origin, const GprofOrigin *cause)
{
  unsigned depth = 1;

  origin->lost_flow = cause->lost_flow;
  for (const GprofOriginLink *link = cause->links;
       link < cause->links + GPROF_ORIGIN_DEPTH && link->flow != 0; link++)
    if (link->stack == origin->links[0].stack)
      origin->links[0].n_repeats = link->n_repeats + (link->n_repeats < UINT32_MAX);
    else if (depth < GPROF_ORIGIN_DEPTH)
      origin->links[depth++] = *link;
    else
      origin->lost_flow = link->flow;
  if (cause->links[0].flow == 0)
    origin->lost_flow = gprof_events_new_flow ();
}

void
gprof_origins_add (const void *object, const char *kind, const GprofRegisters *caller,
                   const GprofOrigin *cause)
{
  const GprofThread *thread = gprof_threads_get_current ();
  GprofLane *lane =
      thread != NULL ? gprof_lane_acquire (gprof_writer, gprof_load (&thread->serial), 0) : NULL;

  if (lane == NULL)
    {
      gprof_origins_remove (object);
      return;
    }

  GprofOrigin origin = { .links[0] = { .time = gprof_fast_clock_read (&lane->clock),
                                       .tid = gprof_load (&thread->tid),
                                       .kind = kind } };
  origin.links[0].stack = keep_stack (gprof_lane_get_stack (lane), gprof_events_walk (thread, lane, caller));
  gprof_lane_release (lane);
  if (cause != NULL)
    inherit (&origin, cause);
  origin.links[0].flow = gprof_events_new_flow ();
  gprof_origins_replace (object, &origin);
}

void
gprof_origins_replace (const void *object, const GprofOrigin *origin)
{
  gprof_lru_put (&origins, (uintptr_t) object, origin, sizeof *origin);
}

void
gprof_origins_remove (const void *object)
{
  gprof_lru_remove (&origins, (uintptr_t) object);
}

bool
gprof_origins_find (const void *object, const void *source_funcs, GprofOrigin *origin)
{
  if (!gprof_lru_get (&origins, (uintptr_t) object, origin, sizeof *origin) ||
      origin->links[0].time < gprof_load (&gprof_ring->header.start_time))
    {
      *origin = (GprofOrigin){ 0 };
      return false;
    }
  if (origin->links[0].kind == NULL && source_funcs != NULL)
    origin->links[0].kind = gprof_sources_name_kind (source_funcs);
  return true;
}

static bool
was_just_written (int64_t flow, int64_t now)
{
  static _Atomic uint64_t written[61];
  uint64_t mark = (uint64_t) flow << 24 ^ now / REWRITE_PERIOD;

  return atomic_exchange (&written[(uint64_t) flow % GPROF_LENGTH (written)], mark) == mark;
}

/* As a span that ends now, so that the ring keeps it for as long as the marker that refers to it. */
static void
write_link (const GprofOriginLink *link, int64_t cause, int64_t now)
{
  const GprofRawValue values[] = {
    { .text = link->kind }, { link->n_repeats }, { link->tid }, { link->flow }, { cause }
  };
  GprofRawFrame frames[sizeof (Stack) / 2];
  uint32_t depth = 0;
  Stack stack;

  if (gprof_lru_get (&stacks, link->stack, &stack, sizeof stack))
    for (GprofCursor cursor = { stack.frames, stack.frames + stack.size }; cursor.next < cursor.end;)
      frames[depth++] = gprof_take_frame (&cursor);
  gprof_events_write (&(GprofEvent){ GPROF_SHAPE_SPAN, GPROF_CATEGORY_LOOP, GPROF_NAME_ORIGIN, link->time,
                                     now, GPROF_SCHEMA_ORIGIN, "siiww", values, .frames = frames,
                                     .depth = depth, .on_main_thread = true });
}

void
gprof_origins_write (const GprofOrigin *origin, bool is_vital)
{
  int64_t now = origin->links[0].flow != 0 ? gprof_now () : 0;

  for (unsigned i = 0; i < GPROF_ORIGIN_DEPTH && origin->links[i].flow != 0; i++)
    if (!was_just_written (origin->links[i].flow, now) || is_vital)
      write_link (&origin->links[i],
                  (i + 1 < GPROF_ORIGIN_DEPTH ? origin->links[i + 1].flow : 0) ?: origin->lost_flow, now);
}
