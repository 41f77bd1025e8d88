/* Writes records into the ring's chunks, without locks. */

#include "gprof-ring-writer.h"

#include <assert.h>
#include <sched.h>

#define MAX_HOME_LANES 8

/* Only in debug builds: a library does not abort its host. */
#ifdef GPROF_DEBUG
#define CHECK(condition) assert (condition)
#else
#define CHECK(condition) ((void) sizeof (condition))
#endif

GprofRing *gprof_ring;
GprofRingWriter *_Atomic gprof_writer;

static GprofChunkState
state_of (const GprofChunk *chunk)
{
  return GPROF_CHUNK_STATE (gprof_load (&chunk->status));
}

static void
note_touched (GprofChunk *chunk)
{
  gprof_store (&chunk->touched,
               GPROF_MAX (gprof_load (&chunk->touched), (uint32_t) gprof_load (&chunk->fill)));
}

static void
empty_chunk (GprofChunk *chunk)
{
  gprof_store (&chunk->fill, 0);
  atomic_fetch_add (&chunk->generation, 1);
  gprof_store (&chunk->last_time, 0);
}

static void
seal_chunk (GprofRing *ring, GprofLane *lane)
{
  GprofChunk *chunk = lane->chunk;

  CHECK (state_of (chunk) != GPROF_CHUNK_FREE);
  CHECK (state_of (chunk) != GPROF_CHUNK_CLAIMED);
  CHECK (state_of (chunk) != GPROF_CHUNK_SEALED);
  note_touched (chunk);
  gprof_release (&chunk->status, (gprof_add (&ring->header.seal_count, 1) + 1) << 2 | GPROF_CHUNK_SEALED);
  lane->chunk = NULL;
  lane->fill = lane->capacity = 0;
}

/* Takes a free chunk, or else the one that was sealed first. There is one, as no lane holds two and there are
 * no more lanes than chunks; the search repeats only when another writer has got ahead. */
static GprofChunk *
claim_chunk (GprofRing *ring)
{
  for (;;)
    {
      GprofChunk *oldest = NULL;
      uint64_t oldest_status = UINT64_MAX;

      for (uint32_t i = 0; i < ring->header.n_chunks && oldest_status != GPROF_CHUNK_FREE; i++)
        {
          uint64_t status = gprof_load (&ring->chunks[i].status);

          if (status < oldest_status &&
              (status == GPROF_CHUNK_FREE || GPROF_CHUNK_STATE (status) == GPROF_CHUNK_SEALED))
            {
              oldest = &ring->chunks[i];
              oldest_status = status;
            }
        }
      if (oldest != NULL &&
          atomic_compare_exchange_strong (&oldest->status, &oldest_status, GPROF_CHUNK_CLAIMED))
        return oldest;
    }
}

static void
open_chunk (GprofRingWriter *self, GprofLane *lane)
{
  GprofRing *ring = self->ring;
  GprofChunk *chunk = claim_chunk (ring);
  uint64_t fill = gprof_load (&chunk->fill);

  if (fill != 0)
    {
      int64_t last_time = gprof_load (&chunk->last_time);
      int64_t since = gprof_load (&ring->header.whole_since);

      while (since < last_time &&
             !atomic_compare_exchange_weak (&ring->header.whole_since, &since, last_time))
        ;
      gprof_ring_count_loss (ring, GPROF_LOSS_RECYCLED, fill >> 32, (uint32_t) fill);
    }

  CHECK (state_of (chunk) != GPROF_CHUNK_FREE);
  CHECK (state_of (chunk) != GPROF_CHUNK_OPEN);
  CHECK (state_of (chunk) != GPROF_CHUNK_SEALED);
  empty_chunk (chunk);
  gprof_release (&chunk->status, GPROF_CHUNK_OPEN);

  lane->chunk = chunk;
  lane->data = self->data + (size_t) (chunk - ring->chunks) * ring->header.chunk_size;
  lane->capacity = ring->header.chunk_size;
  lane->time = 0;
  lane->thread = lane->previous_depth = 0;
}

void
gprof_ring_clear (GprofRing *ring)
{
  for (uint32_t i = 0; i < ring->header.n_chunks; i++)
    {
      GprofChunk *chunk = &ring->chunks[i];

      CHECK (state_of (chunk) != GPROF_CHUNK_CLAIMED);
      CHECK (state_of (chunk) != GPROF_CHUNK_OPEN);
      if (state_of (chunk) != GPROF_CHUNK_FREE)
        {
          gprof_store (&chunk->status, GPROF_CHUNK_FREE);
          empty_chunk (chunk);
        }
    }
  for (unsigned i = 0; i < GPROF_N_LOSSES; i++)
    {
      gprof_store (&ring->header.losses[i].count, 0);
      gprof_store (&ring->header.losses[i].bytes, 0);
    }
  gprof_store (&ring->header.whole_since, 0);
}

void
gprof_ring_writer_open (GprofRingWriter *self, GprofRing *ring, uint8_t *data)
{
  uint32_t n_chunks = ring->header.n_chunks;
  uint32_t n_homes = 1;

  /* An open chunk holds little history, so a small ring has few. */
  while (n_homes < MAX_HOME_LANES && n_homes * 16 <= n_chunks)
    n_homes *= 2;
  self->ring = ring;
  self->data = data;
  gprof_store (&self->home_mask, n_homes - 1);
  atomic_store (&self->n_lanes, GPROF_MIN (GPROF_MAX (n_chunks / 2, 1), GPROF_MAX_LANES));
}

bool
gprof_ring_writer_close (GprofRingWriter *self, int64_t timeout)
{
  uint32_t n_lanes = atomic_exchange (&self->n_lanes, 0);
  int64_t deadline = gprof_now () + timeout;

  for (uint32_t i = 0; i < n_lanes; i++)
    while (atomic_load (&self->lanes[i].busy))
      {
        if (gprof_now () > deadline)
          {
            atomic_store (&self->n_lanes, n_lanes);
            return false;
          }
        sched_yield ();
      }

  for (uint32_t i = 0; i < n_lanes; i++)
    if (self->lanes[i].chunk != NULL)
      seal_chunk (self->ring, &self->lanes[i]);
  return true;
}

GprofLane *
gprof_lane_acquire_any (GprofRingWriter *self, uint32_t home, unsigned max_yields)
{
  for (;; max_yields--)
    {
      uint32_t n_lanes = gprof_acquire (&self->n_lanes);

      if (n_lanes == 0)
        return NULL;
      for (uint32_t i = 1; i <= n_lanes; i++)
        {
          GprofLane *lane = &self->lanes[((home & gprof_load (&self->home_mask)) + i) % n_lanes];

          if (!gprof_load (&lane->busy) && gprof_lane_try (self, lane))
            return lane;
        }
      if (max_yields == 0)
        break;
      sched_yield ();
    }
  gprof_ring_count_loss (self->ring, GPROF_LOSS_WRITERS_BUSY, 1, 0);
  return NULL;
}

/* How many of the record's frames, from the leaf, differ from the previous stack's. */
static uint32_t
count_new_frames (const GprofLane *lane, uint32_t depth)
{
  const GprofRawFrame *root = lane->stacks[lane->current] + depth;
  const GprofRawFrame *previous_root = lane->stacks[!lane->current] + lane->previous_depth;
  ptrdiff_t n_comparable = GPROF_MIN (depth, lane->previous_depth), n_same = 0;

  while (n_same < n_comparable && root[-1 - n_same] == previous_root[-1 - n_same])
    n_same++;
  return depth - n_same;
}

static inline __attribute__ ((always_inline)) size_t
measure (const GprofLane *lane, const GprofRecord *record, bool new_thread, int64_t time_step, uint32_t n_new)
{
  size_t size = 1 + gprof_varint_size (gprof_zigzag (time_step)) + gprof_varint_size (record->body_size) +
                record->body_size;

  if (new_thread)
    size += gprof_varint_size (record->thread) + gprof_varint_size (record->tid);
  if (record->depth > 0)
    size += gprof_varint_size (record->depth - n_new) + gprof_varint_size (n_new);
  for (uint32_t i = 0; i < n_new; i++)
    size += gprof_raw_frame_size (lane->stacks[lane->current][i]);
  return size;
}

/* Moves the lane to an empty chunk, unless even that would not hold the record. */
static __attribute__ ((noinline)) bool
make_room (GprofRingWriter *self, GprofLane *lane, const GprofRecord *record)
{
  size_t size = measure (lane, record, record->thread != 0, record->time, record->depth);

  if (size > self->ring->header.chunk_size)
    {
      gprof_ring_count_loss (self->ring, GPROF_LOSS_TOO_LARGE, 1, size);
      return false;
    }
  if (lane->chunk != NULL)
    seal_chunk (self->ring, lane);
  open_chunk (self, lane);
  return true;
}

bool
gprof_lane_write (GprofRingWriter *self, GprofLane *lane, const GprofRecord *record)
{
  uint32_t n_new = count_new_frames (lane, record->depth);

  if (GPROF_UNLIKELY (measure (lane, record, record->thread != lane->thread, record->time - lane->time,
                               n_new) > lane->capacity - (uint32_t) lane->fill))
    {
      if (!make_room (self, lane, record))
        return false;
      n_new = record->depth;
    }

  uint8_t *start = lane->data + (uint32_t) lane->fill;
  uint8_t *out = start + 1;

  *start = record->type | (record->depth > 0 ? GPROF_TAG_STACK : 0);
  if (record->thread != lane->thread)
    {
      *start |= GPROF_TAG_NEW_THREAD;
      out = gprof_put_varint (gprof_put_varint (out, record->thread), record->tid);
      lane->thread = record->thread;
    }
  out = gprof_put_varint (out, gprof_zigzag (record->time - lane->time));
  out = gprof_put_varint (out, record->body_size);
  out = gprof_put_bytes (out, lane->body, record->body_size);
  if (record->depth > 0)
    {
      out = gprof_put_varint (gprof_put_varint (out, record->depth - n_new), n_new);
      while (n_new > 0)
        out = gprof_put_frame (out, gprof_lane_get_stack (lane)[--n_new]);
      lane->previous_depth = record->depth;
      lane->current = !lane->current;
    }

  gprof_lane_commit (lane, out, record->time);
  return true;
}
