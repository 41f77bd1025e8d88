#pragma once

/* Writes records without waiting, from any thread or signal handler. A writer borrows a lane, which owns one
 * open chunk and all the scratch space that a record needs. No thread owns anything, so an idle thread pins
 * no chunk, a dead one leaks none, and a tick that lands inside a marker just takes another lane. */

#include "gprof-clock.h"
#include "gprof-records.h"
#include "gprof-walk.h"

typedef struct
{
  _Alignas(64) _Atomic bool busy;
  uint64_t next_serial; /* of an interval */
  GprofFastClock clock;

  /* The open chunk, and what its last record left for the next one to build on. */
  GprofChunk *chunk;
  uint8_t *data;
  uint64_t fill;
  uint32_t capacity; /* zero without a chunk */
  int64_t time;
  uint32_t thread;
  uint32_t previous_depth;
  unsigned current;

  GprofWalkCache walk_cache;
  uint8_t body[GPROF_MAX_BODY];
  GprofRawFrame stacks[2][GPROF_MAX_FRAMES];
} GprofLane;

/* All zeros is a writer that takes nothing. */
typedef struct
{
  _Atomic uint32_t n_lanes;
  _Atomic uint32_t home_mask;
  GprofRing *ring;
  uint8_t *data;
  GprofLane lanes[GPROF_MAX_LANES];
} GprofRingWriter;

/* The body is in the lane's, and the stack in gprof_lane_get_stack(), leaf first. */
typedef struct
{
  GprofRecordType type;
  uint32_t thread;
  int32_t tid;
  int64_t time;
  uint32_t body_size;
  uint32_t depth;
} GprofRecord;

/* The process's own, both NULL before the first start and at fixed addresses after it. */
extern GprofRing *gprof_ring;
extern GprofRingWriter *_Atomic gprof_writer;

/* Makes a closed writer write to RING, whose chunks are all free, with their data at DATA. */
void gprof_ring_writer_open (GprofRingWriter *self, GprofRing *ring, uint8_t *data);
/* Waits for records that are under way. After false, a writer is stuck and still uses the chunks. */
bool gprof_ring_writer_close (GprofRingWriter *self, int64_t timeout);
/* Frees every chunk of a ring without an open writer, and forgets its losses. */
void gprof_ring_clear (GprofRing *ring);

/* Returns NULL if the writer is closed, or after counting a lost record. MAX_YIELDS is how often to yield. */
GprofLane *gprof_lane_acquire_any (GprofRingWriter *self, uint32_t home, unsigned max_yields);
bool gprof_lane_write (GprofRingWriter *self, GprofLane *lane, const GprofRecord *record);

static inline bool
gprof_lane_try (GprofRingWriter *self, GprofLane *lane)
{
  if (atomic_exchange (&lane->busy, true))
    return false;
  /* Closing empties n_lanes and then waits for each lane, so one of the two sees the other. */
  if (GPROF_LIKELY (lane < self->lanes + atomic_load (&self->n_lanes)))
    return true;
  gprof_release (&lane->busy, false);
  return false;
}

/* Threads with different HOMEs tend to different lanes, which keeps their stacks' differences small. */
static inline GprofLane *
gprof_lane_acquire (GprofRingWriter *self, uint32_t home, unsigned max_yields)
{
  if (gprof_acquire (&self->n_lanes) == 0)
    return NULL;

  GprofLane *lane = &self->lanes[home & gprof_load (&self->home_mask)];
  return GPROF_LIKELY (gprof_lane_try (self, lane)) ? lane : gprof_lane_acquire_any (self, home, max_yields);
}

static inline void
gprof_lane_release (GprofLane *lane)
{
  gprof_release (&lane->busy, false);
}

static inline GprofRawFrame *
gprof_lane_get_stack (GprofLane *lane)
{
  return lane->stacks[lane->current];
}

static inline uint64_t
gprof_zigzag (int64_t value)
{
  return (uint64_t) value << 1 ^ (uint64_t) (value >> 63);
}

/* Makes the record that ends at END visible to readers. */
static inline void
gprof_lane_commit (GprofLane *lane, const uint8_t *end, int64_t time)
{
  GprofChunk *chunk = lane->chunk;

  lane->time = time;
  lane->fill = ((lane->fill >> 32) + 1) << 32 | (end - lane->data);
  if (GPROF_LIKELY (time > gprof_load (&chunk->last_time)))
    gprof_store (&chunk->last_time, time);
  gprof_release (&chunk->fill, lane->fill);
}

/* A short cut for a small record without a stack that follows one of the same thread. Returns where its body
 * goes, to be committed, or NULL when it needs gprof_lane_write(). */
static inline uint8_t *
gprof_lane_begin_small (GprofLane *lane, GprofRecordType type, uint32_t thread, int64_t time,
                        uint8_t body_size)
{
  uint8_t *out = lane->data + (uint32_t) lane->fill;

  if (GPROF_UNLIKELY (lane->thread != thread || (uint32_t) lane->fill + 16 + body_size > lane->capacity))
    return NULL;
  *out++ = type;
  out = gprof_put_varint (out, gprof_zigzag (time - lane->time));
  *out++ = body_size;
  return out;
}

static inline void
gprof_ring_count_loss (GprofRing *ring, GprofLoss cause, uint64_t count, uint64_t bytes)
{
  gprof_add (&ring->header.losses[cause].count, count);
  gprof_add (&ring->header.losses[cause].bytes, bytes);
}

static inline void
gprof_ring_warn (GprofWarning warning)
{
  atomic_fetch_or (&gprof_ring->header.warnings, 1u << warning);
}

static inline void
gprof_ring_unwarn (GprofWarning warning)
{
  atomic_fetch_and (&gprof_ring->header.warnings, ~(1u << warning));
}
