#include "gprof-events.h"

#include <errno.h>
#include <math.h>

#include "gprof-recorder.h"
#include "gprof-threads.h"
#include "signal/gprof-strings.h"

/* How often to yield to the writers that hold every lane. */
#define PATIENCE 200
/* An interval's id must fit in a double's 53 bits, or JavaScript could not hand it back. */
#define SERIAL_BITS 21
#define SERIALS_AT_ONCE 64

_Atomic double gprof_counter_values[GPROF_HISTORY_COUNTERS];

/* Stands in for threads that have no slot; the decoder gives them one track. */
static GprofThread nobody;

static inline __attribute__ ((always_inline)) GprofLane *
acquire_lane (const GprofThread **thread)
{
  if (GPROF_UNLIKELY (*thread == NULL))
    {
      *thread = &nobody;
      return gprof_writer != NULL ? gprof_lane_acquire (gprof_writer, 0, PATIENCE) : NULL;
    }
  return gprof_lane_acquire (gprof_writer, gprof_load (&(*thread)->serial), PATIENCE);
}

static const GprofThread *
get_main_thread (void)
{
  return gprof_thread_find (gprof_ring->header.pid);
}

static inline uint8_t *
put_text_unless_known (uint8_t *out, GprofStringRef reference, const char *text, size_t limit)
{
  return GPROF_LIKELY (reference != 0) ? out : gprof_put_text (out, text, limit);
}

static uint8_t *
put_string (uint8_t *out, const char *text, size_t limit)
{
  GprofStringRef reference = gprof_strings_add (text, limit, GPROF_STRING_OPTIONAL);

  return put_text_unless_known (gprof_put_bytes (out, &reference, sizeof reference), reference, text, limit);
}

static inline __attribute__ ((always_inline)) uint8_t *
put_payload (uint8_t *out, const GprofEvent *event)
{
  out = put_string (out, event->schema, GPROF_MAX_TEXT);
  for (unsigned i = 0; event->letters[i] != '\0'; i++)
    if (event->letters[i] == 's' || event->letters[i] == 'p')
      out = gprof_put_text (out, event->values[i].text ?: "", GPROF_MAX_TEXT);
    else
      out = gprof_put_bytes (out, &event->values[i], sizeof (int64_t));
  return out;
}

static inline __attribute__ ((always_inline)) uint32_t
capture_stack (const GprofEvent *event, const GprofThread *thread, GprofLane *lane)
{
  GprofRawFrame *frames = gprof_lane_get_stack (lane);
  GprofWalk walk = { .at_return = true, .cache = &lane->walk_cache, .labels = &thread->labels };
  int saved_errno = errno;
  uint32_t depth = 1;

  gprof_memory_init_own (&walk.memory);
  if (event->caller != NULL)
    {
      walk.registers = *event->caller;
      depth = gprof_walk (&walk, frames);
      gprof_walk_count_loss (frames, depth);
    }
  else
    frames[0] = gprof_walk_describe (&walk, event->function);
  errno = saved_errno;
  return depth;
}

/* Never zero. A lane takes many at once, so that threads seldom meet at the counter. */
static inline uint64_t
take_serial (GprofLane *lane)
{
  static _Atomic uint32_t n_taken;

  if (GPROF_UNLIKELY (lane->next_serial % SERIALS_AT_ONCE == 0))
    lane->next_serial = gprof_add (&n_taken, SERIALS_AT_ONCE) + 1;
  return lane->next_serial++ % (1u << SERIAL_BITS);
}

/* With all that takes EVENT inlined, a plain marker never builds one. */
static inline __attribute__ ((always_inline)) uint64_t
write_event (const GprofEvent *event)
{
  const GprofThread *thread = event->on_main_thread ? get_main_thread () : gprof_threads_get_current ();
  GprofLane *lane = acquire_lane (&thread);

  if (lane == NULL)
    return 0;

  int64_t time = event->shape == GPROF_SHAPE_SPAN ? event->end : gprof_fast_clock_read (&lane->clock);
  const char *category = event->category ?: "", *name = event->name ?: "";
  GprofStringRef category_reference = gprof_strings_add (category, GPROF_MAX_NAME, GPROF_STRING_OPTIONAL);
  GprofStringRef name_reference = gprof_strings_add (name, GPROF_MAX_NAME, GPROF_STRING_OPTIONAL);
  uint64_t id = category_reference | (uint32_t) name_reference << 16;
  bool has_stack = event->caller != NULL || event->function != 0;

  /* The id carries the names, so an end can still be shown when its beginning has been recycled. */
  if (event->shape == GPROF_SHAPE_BEGIN)
    id |= take_serial (lane) << 32;

  size_t id_size = event->shape == GPROF_SHAPE_BEGIN ? 8 : 4;
  bool is_small = event->shape != GPROF_SHAPE_SPAN && event->schema == NULL && !has_stack &&
                  category_reference != 0 && name_reference != 0;
  uint8_t *in_place = is_small ? gprof_lane_begin_small (lane, GPROF_RECORD_MARKER,
                                                         gprof_load (&thread->serial), time, 1 + id_size)
                               : NULL;
  uint8_t *out = in_place ?: lane->body;

  *out++ = event->shape;
  out = gprof_put_bytes (out, &id, id_size);
  if (event->shape == GPROF_SHAPE_SPAN)
    out = gprof_put_varint (out, GPROF_MAX (event->end - event->start, 0));
  out = put_text_unless_known (out, category_reference, category, GPROF_MAX_NAME);
  out = put_text_unless_known (out, name_reference, name, GPROF_MAX_NAME);
  if (event->schema != NULL)
    out = put_payload (out, event);

  if (in_place != NULL)
    gprof_lane_commit (lane, out, time);
  else
    gprof_thread_write (thread, lane, GPROF_RECORD_MARKER, time, out,
                        has_stack ? capture_stack (event, thread, lane) : 0);
  gprof_lane_release (lane);
  return event->shape == GPROF_SHAPE_BEGIN ? id : 0;
}

uint64_t
gprof_events_write (const GprofEvent *event)
{
  return write_event (event);
}

uint64_t
gprof_events_write_plain (const char *category, const char *name, GprofMarkerShape shape)
{
  if (shape == GPROF_SHAPE_BEGIN)
    return write_event (&(GprofEvent){ GPROF_SHAPE_BEGIN, category, name });
  return write_event (&(GprofEvent){ GPROF_SHAPE_INSTANT, category, name });
}

void
gprof_events_end (uint64_t id)
{
  const GprofThread *thread = gprof_threads_get_current ();
  GprofLane *lane = acquire_lane (&thread);

  if (lane == NULL)
    return;
  int64_t time = gprof_fast_clock_read (&lane->clock);
  uint8_t *in_place =
      gprof_lane_begin_small (lane, GPROF_RECORD_END, gprof_load (&thread->serial), time, sizeof id);
  if (in_place != NULL)
    gprof_lane_commit (lane, gprof_put_bytes (in_place, &id, sizeof id), time);
  else
    gprof_thread_write (thread, lane, GPROF_RECORD_END, time, gprof_put_bytes (lane->body, &id, sizeof id),
                        0);
  gprof_lane_release (lane);
}

GprofStringRef
gprof_events_keep_name (const char *name)
{
  uint8_t cut[GPROF_MAX_NAME + 4];
  GprofStringRef reference = gprof_strings_add (name ?: "", GPROF_MAX_NAME, GPROF_STRING_LABEL);

  if (GPROF_LIKELY (reference != 0))
    return reference;
  gprof_put_text (cut, name ?: "", GPROF_MAX_NAME);
  return gprof_strings_add ((char *) cut, sizeof cut, GPROF_STRING_LABEL);
}

/* The first counters to be set get a column in the history. */
static void
remember_counter (const char *name, uint8_t unit, double value)
{
  uint32_t key = gprof_strings_add (name, GPROF_MAX_NAME, GPROF_STRING_OPTIONAL) | (uint32_t) unit << 16;

  for (unsigned i = 0; (GprofStringRef) key != 0 && i < GPROF_HISTORY_COUNTERS; i++)
    {
      uint32_t owner = gprof_load (&gprof_ring->history.counters[i]);

      if (owner == key ||
          (owner == 0 &&
           (atomic_compare_exchange_strong (&gprof_ring->history.counters[i], &owner, key) || owner == key)))
        {
          gprof_store (&gprof_counter_values[i], value);
          return;
        }
    }
}

static void
write_counter (const GprofThread *thread, const char *name, uint8_t unit, double value, bool has_history)
{
  GprofLane *lane = acquire_lane (&thread);

  if (lane == NULL)
    return;

  if (isfinite (value))
    {
      uint8_t *out = gprof_put_bytes (gprof_put_bytes (lane->body, &unit, 1), &value, sizeof value);

      gprof_thread_write (thread, lane, GPROF_RECORD_COUNTER, gprof_fast_clock_read (&lane->clock),
                          put_string (out, name, GPROF_MAX_NAME), 0);
      if (has_history)
        remember_counter (name, unit, value);
    }
  else
    gprof_ring_count_loss (gprof_ring, GPROF_LOSS_NOT_FINITE, 1, 0);
  gprof_lane_release (lane);
}

void
gprof_events_set_counter (const char *name, uint8_t unit, double value)
{
  write_counter (gprof_threads_get_current (), name ?: "", unit, value, true);
}

void
gprof_events_set_builtin_counter (const char *name, uint8_t unit, double value)
{
  write_counter (get_main_thread (), name, unit, value, false);
}

uint32_t
gprof_events_push_label (const char *name, uintptr_t sp)
{
  GprofThread *thread = gprof_threads_get_current ();

  if (thread == NULL)
    return 0;

  uint32_t depth = gprof_load (&thread->labels.depth);
  GprofStringRef reference = depth < GPROF_MAX_LABELS ? gprof_events_keep_name (name) : 0;
  if (reference == 0)
    {
      gprof_ring_count_loss (gprof_ring, GPROF_LOSS_LABELS, 1, 0);
      return 0;
    }

  gprof_store (&thread->labels.entries[depth].sp, sp);
  gprof_store (&thread->labels.entries[depth].name, reference);
  gprof_release (&thread->labels.depth, depth + 1);
  return depth + 1;
}

void
gprof_events_pop_label (uint32_t token)
{
  GprofThread *thread = gprof_this_thread;

  /* Also pops the inner labels that a longjmp has skipped. */
  if (thread != NULL && token - 1 < gprof_load (&thread->labels.depth))
    gprof_release (&thread->labels.depth, token - 1);
}
