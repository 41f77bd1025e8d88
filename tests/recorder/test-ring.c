/* Drives the ring's writer against a plain list of what was written, and reads it back as a gather does. */

#include "gather/rings/gprof-chunk-reader-private.h"
#include "libgprof/recorder/signal/gprof-ring-writer.h"

#define SEED 20260101

typedef struct
{
  GprofRingWriter *writer;
  GprofRing *tables;
  guint8 *data;
  GprofRingView view;
  _Atomic gint64 clock;
  gint stop;
} Ring;

static Ring *
ring_new (guint32 n_chunks, guint32 chunk_size)
{
  Ring *ring = g_new0 (Ring, 1);

  ring->writer = g_aligned_alloc0 (1, sizeof *ring->writer, _Alignof(GprofRingWriter));
  ring->tables = g_aligned_alloc0 (1, sizeof *ring->tables, _Alignof(GprofRing));
  ring->data = g_malloc ((gsize) n_chunks * chunk_size);
  ring->tables->header.n_chunks = n_chunks;
  ring->tables->header.chunk_size = chunk_size;
  ring->view = (GprofRingView){ ring->tables, ring->data, n_chunks, chunk_size };
  gprof_ring_writer_open (ring->writer, ring->tables, ring->data);
  return ring;
}

static void
ring_free (Ring *ring)
{
  g_aligned_free (ring->writer);
  g_aligned_free (ring->tables);
  g_free (ring->data);
  g_free (ring);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Ring, ring_free)

/* All that a record holds follows from its time and sizes, so any record can be checked alone. Neighbours
 * share the root ends of their stacks, and frames come in each size. */
static GprofRawFrame
expected_frame (gint64 time, guint32 from_root)
{
  guint64 value = from_root + (from_root < time % 7 ? 0 : time);

  return value % 3 == 0   ? value % 1000
         : value % 3 == 1 ? gprof_raw_frame (GPROF_FRAME_MODULE + 5, (guint32) value)
                          : gprof_raw_frame (GPROF_FRAME_ADDRESS, value << 20);
}

static gboolean
write_to_lane (Ring *ring, GprofLane *lane, guint32 body_size, guint32 depth)
{
  gint64 time = ++ring->clock;
  guint8 *in_place = depth == 0 && body_size < 16
                         ? gprof_lane_begin_small (lane, GPROF_RECORD_MARKER, time / 3 % 4, time, body_size)
                         : NULL;

  for (guint32 i = 0; i < body_size; i++)
    (in_place ?: lane->body)[i] = time + i;
  if (in_place != NULL)
    {
      gprof_lane_commit (lane, in_place + body_size, time);
      return TRUE;
    }

  for (guint32 i = 0; i < depth; i++)
    gprof_lane_get_stack (lane)[depth - 1 - i] = expected_frame (time, i);
  return gprof_lane_write (
      ring->writer, lane,
      &(GprofRecord){ GPROF_RECORD_MARKER, time / 3 % 4, time / 3 % 4 * 1000, time, body_size, depth });
}

static gboolean
write_record (Ring *ring, guint32 home, guint32 body_size, guint32 depth)
{
  GprofLane *lane = gprof_lane_acquire (ring->writer, home, 2);
  gboolean is_written = lane != NULL && write_to_lane (ring, lane, body_size, depth);

  if (lane != NULL)
    gprof_lane_release (lane);
  return is_written;
}

static void
check_record (const GprofChunkReader *record)
{
  g_assert_cmpuint (record->thread, ==, record->time / 3 % 4);
  g_assert_cmpint (record->tid, ==, record->thread * 1000);
  for (guint32 i = 0; record->body.next + i < record->body.end; i++)
    g_assert_cmpuint (record->body.next[i], ==, (guint8) (record->time + i));
  for (guint32 i = 0; record->has_stack && i < record->depth; i++)
    g_assert_cmphex (record->frames[i], ==, expected_frame (record->time, i));
}

static gpointer
pack_sizes (guint32 body_size, guint32 depth)
{
  return GUINT_TO_POINTER (1u << 31 | body_size << 13 | depth);
}

/* Checks each record, and returns their sizes by their times. */
static GHashTable *
read_all (const GprofRingCopy *copy)
{
  g_autofree GprofChunkReader *reader = g_new (GprofChunkReader, 1);
  GHashTable *records = g_hash_table_new (NULL, NULL);

  for (guint32 i = 0; i < copy->n_chunks; i++)
    {
      guint32 count = 0;

      for (gprof_chunk_reader_init (reader, &copy->chunks[i]); gprof_chunk_reader_next (reader); count++)
        {
          check_record (reader);
          g_assert_true (g_hash_table_insert (
              records, GSIZE_TO_POINTER (reader->time),
              pack_sizes (reader->body.end - reader->body.next, reader->has_stack ? reader->depth : 0)));
        }
      g_assert_false (reader->cursor.failed);
      g_assert_cmpuint (count, ==, copy->chunks[i].n_records);
    }
  return records;
}

static GprofRingCopy *
copy_ring (Ring *ring)
{
  return gprof_ring_copy_new (&ring->view, 0, GPROF_MAX_TIME);
}

static guint64
count_lost (const GprofRingCopy *copy)
{
  guint64 total = 0;

  for (guint cause = 0; cause < GPROF_N_LOSSES; cause++)
    total += copy->header.losses[cause].count;
  return total;
}

/* MODEL has the sizes of each record that the ring accepted, by its time. */
static void
compare_with_model (Ring *ring, GHashTable *model, guint n_attempts)
{
  g_autoptr (GprofRingCopy) copy = copy_ring (ring);
  g_autoptr (GHashTable) records = read_all (copy);
  GHashTableIter iter;
  gpointer time, sizes;

  g_assert_cmpuint (g_hash_table_size (records) + count_lost (copy), ==, n_attempts);
  g_assert_cmpuint (g_hash_table_size (records) + copy->header.losses[GPROF_LOSS_RECYCLED].count, ==,
                    g_hash_table_size (model));
  for (g_hash_table_iter_init (&iter, records); g_hash_table_iter_next (&iter, &time, &sizes);)
    g_assert_true (g_hash_table_lookup (model, time) == sizes);
  for (g_hash_table_iter_init (&iter, model); g_hash_table_iter_next (&iter, &time, NULL);)
    g_assert_true ((gint64) GPOINTER_TO_SIZE (time) <= copy->header.whole_since ||
                   g_hash_table_contains (records, time));
}

static void
play_round (Ring *ring, GRand *random)
{
  g_autoptr (GHashTable) model = g_hash_table_new (NULL, NULL);
  guint32 chunk_size = ring->view.chunk_size;
  guint n_attempts = g_rand_int_range (random, 0, 600);

  for (guint i = 0; i < n_attempts; i++)
    {
      gboolean is_large = g_rand_int_range (random, 0, 10) == 0;
      guint32 body_size = g_rand_int_range (random, 0, is_large ? chunk_size + 20 : 20);
      guint32 depth =
          g_rand_boolean (random) ? g_rand_int_range (random, 0, is_large ? chunk_size / 3 : 12) : 0;
      /* As when a tick lands inside a marker. */
      GprofLane *interrupted =
          g_rand_int_range (random, 0, 8) == 0 ? gprof_lane_acquire (ring->writer, i, 0) : NULL;

      if (write_record (ring, i, body_size, depth))
        g_hash_table_insert (model, GSIZE_TO_POINTER (ring->clock), pack_sizes (body_size, depth));
      if (interrupted != NULL)
        gprof_lane_release (interrupted);
      if (g_rand_int_range (random, 0, 100) == 0)
        compare_with_model (ring, model, i + 1);
    }
  compare_with_model (ring, model, n_attempts);
}

static void
test_written_is_read_or_counted (void)
{
  static const guint32 counts[] = { 1, 2, 3, 8, 64, 200 };
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);

  for (guint i = 0; i < 4 * G_N_ELEMENTS (counts); i++)
    {
      g_autoptr (Ring) ring =
          ring_new (counts[i % G_N_ELEMENTS (counts)], g_rand_int_range (random, 40, 400));

      for (guint round = 0; round < 8; round++)
        {
          play_round (ring, random);
          g_assert_true (gprof_ring_writer_close (ring->writer, GPROF_SECOND));
          g_assert_null (gprof_lane_acquire (ring->writer, 0, 0));
          gprof_ring_clear (ring->tables);
          gprof_ring_writer_open (ring->writer, ring->tables, ring->data);
        }
    }
}

#define CHUNK_SIZE 100
/* A tag, a time and a length, for the first two records, whose thread is 0. */
#define OVERHEAD 3

static void
test_a_record_at_the_end_of_a_chunk (void)
{
  for (int past = -1; past <= 1; past++)
    {
      g_autoptr (Ring) ring = ring_new (4, CHUNK_SIZE);

      g_assert_true (write_record (ring, 0, 40 - OVERHEAD, 0));
      g_assert_true (write_record (ring, 0, CHUNK_SIZE - 40 - OVERHEAD + past, 0));

      g_autoptr (GprofRingCopy) copy = copy_ring (ring);
      g_autoptr (GHashTable) records = read_all (copy);
      g_assert_cmpuint (g_hash_table_size (records), ==, 2);
      g_assert_cmpuint (copy->n_chunks, ==, past > 0 ? 2 : 1);
      g_assert_cmpuint (copy->chunks[0].size, ==, past > 0 ? 40 : CHUNK_SIZE + past);
    }
}

static void
test_a_record_larger_than_a_chunk_is_counted (void)
{
  g_autoptr (Ring) ring = ring_new (1, CHUNK_SIZE);

  g_assert_true (write_record (ring, 0, CHUNK_SIZE - OVERHEAD, 0));
  g_assert_false (write_record (ring, 0, CHUNK_SIZE - OVERHEAD + 1, 0));

  g_autoptr (GprofRingCopy) copy = copy_ring (ring);
  g_assert_cmpuint (copy->header.losses[GPROF_LOSS_TOO_LARGE].count, ==, 1);
  g_assert_cmpuint (copy->header.losses[GPROF_LOSS_TOO_LARGE].bytes, ==, CHUNK_SIZE + 1);
  g_assert_cmpuint (copy->chunks[0].n_records, ==, 1);
}

static void
test_a_quiet_lane_does_not_cost_the_history (void)
{
  g_autoptr (Ring) ring = ring_new (64, CHUNK_SIZE);

  for (guint i = 0; i < 20000; i++)
    {
      g_assert_true (write_record (ring, i % 700 == 0, 10, 0));
      g_assert_cmpint (ring->tables->header.whole_since, <=, MAX (ring->clock - 300, 0));
    }
}

#define RECORDS_PER_THREAD 5000

static gpointer
write_many (gpointer data)
{
  static gint n_threads;
  guint32 home = g_atomic_int_add (&n_threads, 1);
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED + home);

  for (guint i = 0; i < RECORDS_PER_THREAD; i++)
    write_record (data, home, g_rand_int_range (random, 0, 60), g_rand_int_range (random, 0, 20));
  return NULL;
}

static gpointer
read_meanwhile (gpointer data)
{
  Ring *ring = data;

  do
    {
      g_autoptr (GprofRingCopy) copy = copy_ring (ring);

      g_hash_table_unref (read_all (copy));
    }
  while (!g_atomic_int_get (&ring->stop));
  return NULL;
}

static void
test_many_writers (gconstpointer n_chunks)
{
  g_autoptr (Ring) ring = ring_new (GPOINTER_TO_UINT (n_chunks), 512);
  GThread *reader = g_thread_new ("reader", read_meanwhile, ring);
  GThread *writers[24];

  for (guint i = 0; i < G_N_ELEMENTS (writers); i++)
    writers[i] = g_thread_new ("writer", write_many, ring);
  for (guint i = 0; i < G_N_ELEMENTS (writers); i++)
    g_thread_join (writers[i]);
  g_atomic_int_set (&ring->stop, TRUE);
  g_thread_join (reader);

  g_autoptr (GprofRingCopy) copy = copy_ring (ring);
  g_autoptr (GHashTable) records = read_all (copy);
  g_assert_cmpuint (g_hash_table_size (records), >, 0);
  g_assert_cmpuint (g_hash_table_size (records) + count_lost (copy), ==,
                    G_N_ELEMENTS (writers) * RECORDS_PER_THREAD);
}

typedef struct
{
  const char *path;
  GprofChunkState state;
  gboolean by_clearing;
  const char *message;
} WrongTransition;

static void
test_wrong_transition (gconstpointer data)
{
  const WrongTransition *transition = data;

  if (g_test_subprocess ())
    {
      g_autoptr (Ring) ring = ring_new (2, CHUNK_SIZE);

      write_record (ring, 0, 1, 0);
      ring->tables->chunks[0].status = transition->state;
      if (transition->by_clearing)
        gprof_ring_clear (ring->tables);
      else
        gprof_ring_writer_close (ring->writer, GPROF_SECOND);
      return;
    }
  g_test_trap_subprocess (NULL, 0, 0);
  g_test_trap_assert_failed ();
  g_test_trap_assert_stderr (transition->message);
}

static void
test_a_half_changed_entry_is_left_out_and_counted (void)
{
  g_autoptr (Ring) ring = ring_new (2, 1024);
  GprofRing *tables = ring->tables;

  tables->header.n_threads = 2;
  tables->threads[0].wait.duration = tables->threads[1].wait.duration = 5;
  tables->history.length = 1;
  tables->metadata.length = g_stpcpy (tables->metadata.text, "half a k") - tables->metadata.text;
  gprof_sequence_begin (&tables->threads[0].sequence);
  gprof_sequence_begin (&tables->history.sequence);
  gprof_sequence_begin (&tables->metadata.sequence);
  g_autoptr (GprofRingCopy) copy = copy_ring (ring);

  g_assert_cmpint (copy->threads[0].wait.duration, ==, 0);
  g_assert_cmpint (copy->threads[1].wait.duration, ==, 5);
  g_assert_cmpuint (copy->history_length, ==, 0);
  g_assert_null (copy->metadata[0]);
  g_assert_cmpuint (copy->header.losses[GPROF_LOSS_TORN].count, ==, 3);
}

static void
test_arguments_that_are_cut_between_two_say_so (void)
{
  g_autoptr (Ring) ring = ring_new (2, 1024);

  ring->tables->arguments_length = sizeof ring->tables->arguments - 1;
  memset (ring->tables->arguments, 'a', ring->tables->arguments_length - 1);
  g_autoptr (GprofRingCopy) copy = copy_ring (ring);

  g_assert_true (g_str_has_suffix (copy->arguments[0], "a…"));
}

int
main (int argc, char **argv)
{
  static const WrongTransition transitions[] = {
    { "/ring/asserts/sealing-a-free-chunk", GPROF_CHUNK_FREE, FALSE, "*seal_chunk*GPROF_CHUNK_FREE*" },
    { "/ring/asserts/sealing-a-claimed-chunk", GPROF_CHUNK_CLAIMED, FALSE,
      "*seal_chunk*GPROF_CHUNK_CLAIMED*" },
    { "/ring/asserts/sealing-a-sealed-chunk", GPROF_CHUNK_SEALED, FALSE, "*seal_chunk*GPROF_CHUNK_SEALED*" },
    { "/ring/asserts/clearing-a-claimed-chunk", GPROF_CHUNK_CLAIMED, TRUE,
      "*ring_clear*GPROF_CHUNK_CLAIMED*" },
    { "/ring/asserts/clearing-an-open-chunk", GPROF_CHUNK_OPEN, TRUE, "*ring_clear*GPROF_CHUNK_OPEN*" },
  };

  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ring/written-is-read-or-counted", test_written_is_read_or_counted);
  g_test_add_func ("/ring/a-record-at-the-end-of-a-chunk", test_a_record_at_the_end_of_a_chunk);
  g_test_add_func ("/ring/a-record-larger-than-a-chunk-is-counted",
                   test_a_record_larger_than_a_chunk_is_counted);
  g_test_add_func ("/ring/a-quiet-lane-does-not-cost-the-history",
                   test_a_quiet_lane_does_not_cost_the_history);
  g_test_add_func ("/ring/a-half-changed-entry-is-left-out-and-counted",
                   test_a_half_changed_entry_is_left_out_and_counted);
  g_test_add_func ("/ring/arguments-that-are-cut-between-two-say-so",
                   test_arguments_that_are_cut_between_two_say_so);
  g_test_add_data_func ("/ring/many-writers/one-chunk", GUINT_TO_POINTER (1), test_many_writers);
  g_test_add_data_func ("/ring/many-writers/fewer-chunks", GUINT_TO_POINTER (6), test_many_writers);
  g_test_add_data_func ("/ring/many-writers/many-chunks", GUINT_TO_POINTER (256), test_many_writers);
  for (guint i = 0; i < G_N_ELEMENTS (transitions); i++)
    g_test_add_data_func (transitions[i].path, &transitions[i], test_wrong_transition);
  return g_test_run ();
}
