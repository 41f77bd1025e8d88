/* Whatever the rings of other processes hold, they make a profile that can be written and read back. */

#include "gather/tools/read/gprof-read-private.h"
#include "gprof-fixtures.h"
#include "packed-ring.h"

#define MAX_RINGS 3
#define LONGEST_UPTIME (GPROF_SECOND * 3600 * 24 * 1000)

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);
size_t LLVMFuzzerMutate (guint8 *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator (guint8 *data, size_t size, size_t max_size, unsigned int seed);

/* A change of length shifts every later member of a structure, so most changes are made in place. */
size_t
LLVMFuzzerCustomMutator (guint8 *data, size_t size, size_t max_size, unsigned int seed)
{
  static const gint64 values[] = { 0, 1, -1, G_MAXINT32, GPROF_MAX_TIME, G_MAXINT64, G_MININT64 };
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);

  if (size < 64 || g_rand_int (random) % 4 == 0)
    return LLVMFuzzerMutate (data, size, max_size);

  guint8 *place = data + g_rand_int (random) % (size - 32);
  if (g_rand_boolean (random))
    memcpy (place, &values[g_rand_int (random) % G_N_ELEMENTS (values)], 1 << g_rand_int (random) % 4);
  else
    LLVMFuzzerMutate (place, 32, 32);
  return size;
}

static GprofRingCopy *
take_ring (const guint8 **next, const guint8 *end)
{
  static UnpackedRing ring;
  gsize lengths[G_N_ELEMENTS (packed_parts)];

  for (guint i = 0; i < G_N_ELEMENTS (packed_parts); i++)
    {
      const guint8 *cut = memmem (*next, end - *next, PACKED_SEPARATOR, strlen (PACKED_SEPARATOR)) ?: end;

      lengths[i] = MIN ((gsize) (cut - *next), packed_parts[i].size);
      memcpy ((guint8 *) &ring + packed_parts[i].offset, *next, lengths[i]);
      *next = cut == end ? end : cut + strlen (PACKED_SEPARATOR);
    }

  /* The time is the reader's own, and so is sane. */
  GprofRingView view = { &ring.tables, ring.data, PACKED_N_CHUNKS, PACKED_CHUNK_SIZE };
  GprofRingCopy *copy = gprof_ring_copy_new (&view, 0, (guint64) ring.until % LONGEST_UPTIME);

  for (guint i = 0; i < G_N_ELEMENTS (packed_parts); i++)
    memset ((guint8 *) &ring + packed_parts[i].offset, 0, lengths[i]);
  return copy;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  static guint n_written;
  g_autoptr (GprofRecording) recording = gprof_recording_new ();
  g_autoptr (GError) error = NULL;
  const guint8 *end = data + size;

  for (guint i = 0; i < MAX_RINGS && data < end; i++)
    {
      g_autoptr (GprofRingCopy) ring = take_ring (&data, end);

      gprof_recording_add_ring (recording, ring);
    }

  g_autoptr (GprofProfile) profile = gprof_recording_decode (recording, NULL, &error);
  g_assert_true ((profile == NULL) == (error != NULL));
  if (profile == NULL)
    return 0;

  g_autoptr (GBytes) written = gprof_fixture_export (profile, "gecko", NULL);
  /* Reading takes many times longer than the rest. An input that is run alone is always read. */
  if (n_written++ % 16 != 0)
    return 0;

  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (written);
  g_autoptr (GprofProfile) again = gprof_read_profile_from_stream (stream, NULL, &error);
  g_assert_no_error (error);
  return 0;
}
