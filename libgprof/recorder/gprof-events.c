/* Writes markers, counters and labels into the ring. */

#include "gprof-events.h"

#include <errno.h>
#include <math.h>

#include "gprof-events-walk.h"
#include "gprof-recorder.h"
#include "gprof-threads.h"
#include "signal/gprof-strings.h"

/* How often to yield to the writers that hold every lane. */
#define MAX_YIELDS 200
#define SERIALS_AT_ONCE 64
#define MAX_PROBES 32

_Atomic double gprof_counter_values[GPROF_HISTORY_COUNTERS];

/* Stands in for threads that have no slot; the decoder gives them one track. */
static GprofThread nobody;

static inline __attribute__ ((always_inline)) GprofLane *
acquire_lane (const GprofThread **thread)
{
  if (GPROF_UNLIKELY (*thread == NULL))
    {
      *thread = &nobody;
      return gprof_writer != NULL ? gprof_lane_acquire (gprof_writer, 0, MAX_YIELDS) : NULL;
    }
  return gprof_lane_acquire (gprof_writer, gprof_load (&(*thread)->serial), MAX_YIELDS);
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

uint32_t
gprof_events_walk (const GprofThread *thread, GprofLane *lane, const GprofRegisters *caller)
{
  GprofWalk walk = { *caller, .at_return = true, .cache = &lane->walk_cache, .labels = &thread->labels };

  gprof_memory_init_own (&walk.memory);
  return gprof_walk (&walk, gprof_lane_get_stack (lane));
}

static inline __attribute__ ((always_inline)) uint32_t
capture_stack (const GprofEvent *event, const GprofThread *thread, GprofLane *lane)
{
  GprofRawFrame *frames = gprof_lane_get_stack (lane);
  int saved_errno = errno;
  uint32_t depth = event->depth ?: 1;

  if (event->caller != NULL)
    {
      depth = gprof_events_walk (thread, lane, event->caller);
      gprof_walk_count_loss (frames, depth);
    }
  else if (event->depth != 0)
    memcpy (frames, event->frames, depth * sizeof *frames);
  else
    {
      GprofWalk walk = { .at_return = true, .cache = &lane->walk_cache };

      gprof_memory_init_own (&walk.memory);
      frames[0] = event->frame ?: gprof_walk_describe (&walk, event->function);
    }
  errno = saved_errno;
  return depth;
}

/* Never zero. A lane takes many at once, so that threads seldom meet at the counter. */
static inline uint64_t
take_serial (GprofLane *lane)
{
  static _Atomic uint64_t n_taken;

  if (GPROF_UNLIKELY (lane->next_serial % SERIALS_AT_ONCE == 0))
    lane->next_serial = gprof_add (&n_taken, SERIALS_AT_ONCE) + 1;
  return lane->next_serial++ % (UINT64_C (1) << GPROF_SERIAL_BITS);
}

/* Returns where the table of interval names has this pair of references, or 0 without room. */
static inline uint64_t
enter_interval_names (uint32_t names)
{
  uint32_t hash = names * UINT64_C (0x9e3779b97f4a7c15) >> 40;

  for (unsigned probe = 0; probe < MAX_PROBES; probe++)
    {
      uint32_t index = (hash + probe) % GPROF_MAX_INTERVAL_NAMES;
      _Atomic uint32_t *entry = &gprof_ring->interval_names[index];
      uint32_t found = gprof_load (entry);

      if (GPROF_LIKELY (found == names) ||
          (found == 0 && index != 0 &&
           (atomic_compare_exchange_strong (entry, &found, names) || found == names)))
        return index;
    }
  return 0;
}

/* With all that takes EVENT inlined, a plain marker never builds one. */
static inline __attribute__ ((always_inline)) uint64_t
write_event (const GprofEvent *event)
{
  const GprofThread *thread = event->on_main_thread ? get_main_thread ()
                              : event->tid != 0     ? gprof_thread_find (event->tid)
                                                    : gprof_threads_get_current ();
  GprofLane *lane = acquire_lane (&thread);

  if (lane == NULL)
    return 0;

  int64_t time = event->shape == GPROF_SHAPE_SPAN ? event->end : gprof_fast_clock_read (&lane->clock);
  const char *category = event->category ?: "", *name = event->name ?: "";
  GprofStringRef category_reference = gprof_strings_add (category, GPROF_MAX_NAME, GPROF_STRING_OPTIONAL);
  GprofStringRef name_reference = gprof_strings_add (name, GPROF_MAX_NAME, GPROF_STRING_OPTIONAL);
  uint32_t names = category_reference | (uint32_t) name_reference << 16;
  bool is_begin = event->shape == GPROF_SHAPE_BEGIN;
  bool has_stack = event->caller != NULL || event->function != 0 || event->frame != 0 || event->depth != 0;
  bool has_references = category_reference != 0 && name_reference != 0;
  uint64_t index = is_begin && has_references ? enter_interval_names (names) : 0;
  uint64_t id = is_begin ? index << GPROF_SERIAL_BITS | take_serial (lane) : 0;

  bool is_small = (is_begin ? index != 0 : event->shape == GPROF_SHAPE_INSTANT && has_references) &&
                  event->schema == NULL && !has_stack;
  uint8_t *in_place = is_small
                          ? gprof_lane_begin_small (lane, GPROF_RECORD_MARKER, gprof_load (&thread->serial),
                                                    time, 1 + (is_begin ? sizeof id : sizeof names))
                          : NULL;
  uint8_t *out = in_place ?: lane->body;

  *out++ = event->shape;
  if (is_begin)
    out = gprof_put_bytes (out, &id, sizeof id);
  if (index == 0)
    out = gprof_put_bytes (out, &names, sizeof names);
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
  return id;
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

/* Counted from the time, so that a program's are not those of the one before its exec. */
int64_t
gprof_events_new_flow (void)
{
  static _Atomic int64_t last;

  if (GPROF_UNLIKELY (gprof_load (&last) == 0))
    atomic_compare_exchange_strong (&last, &(int64_t){ 0 }, gprof_now () / 64);
  return gprof_add (&last, 1) + 1;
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

/* One name can have several references, or none once the table is full. */
static bool
is_same_counter (uint32_t key, const char *name, uint8_t unit)
{
  const char *known = gprof_ring->strings + (size_t) (GprofStringRef) key * GPROF_STRING_ALIGNMENT;
  bool is_cut = strnlen (name, GPROF_MAX_NAME + 1) > GPROF_MAX_NAME;

  return key >> 16 == unit && strncmp (known, name, is_cut ? GPROF_MAX_NAME - 3 : GPROF_MAX_NAME + 1) == 0;
}

/* The first counters to be set get a column in the history. Returns -1 after counting a reading without. */
static int
find_history_column (const char *name, uint8_t unit)
{
  _Atomic uint32_t *keys = gprof_ring->history.counters;
  uint32_t key = gprof_strings_add (name, GPROF_MAX_NAME, GPROF_STRING_OPTIONAL) | (uint32_t) unit << 16;
  GprofLoss cause = GPROF_LOSS_HISTORY_FULL;

  for (int i = 0; (GprofStringRef) key != 0 && i < GPROF_HISTORY_COUNTERS; i++)
    if (gprof_load (&keys[i]) == key)
      return i;

  for (int i = 0; i < GPROF_HISTORY_COUNTERS; i++)
    {
      uint32_t owner = gprof_acquire (&keys[i]);

      if (owner == 0 && (GprofStringRef) key == 0)
        key |= gprof_events_keep_name (name);
      if (owner == 0 && (GprofStringRef) key == 0)
        {
          cause = GPROF_LOSS_NAMES_FULL;
          break;
        }
      if ((owner == 0 && atomic_compare_exchange_strong (&keys[i], &owner, key)) ||
          is_same_counter (owner, name, unit))
        return i;
    }
  gprof_ring_count_loss (gprof_ring, cause, 1, 0);
  return -1;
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

      int column = has_history ? find_history_column (name, unit) : -1;
      if (column >= 0)
        gprof_store (&gprof_counter_values[column], value);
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
      gprof_ring_count_loss (gprof_ring, depth < GPROF_MAX_LABELS ? GPROF_LOSS_NAMES_FULL : GPROF_LOSS_LABELS,
                             1, 0);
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
