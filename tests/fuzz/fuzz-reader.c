/* Any input is either refused with an error, or is a profile that survives being written, read and combined.
 */

#include "gather/tools/combine/gprof-combine-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-fixtures.h"

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);
size_t LLVMFuzzerMutate (guint8 *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator (guint8 *data, size_t size, size_t max_size, unsigned int seed);

/* Most changes to bytes only break the syntax. So half of the changes replace one number instead. */
size_t
LLVMFuzzerCustomMutator (guint8 *data, size_t size, size_t max_size, unsigned int seed)
{
  static const char *const values[] = { "0",        "1",          "2",          "3",
                                        "4",        "7",          "100",        "-1",
                                        "0.000001", "null",       "1e11",       "-1e11",
                                        "1e300",    "2147483647", "4294967295", "9223372036854775807" };
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  const char *value = values[g_rand_int (random) % G_N_ELEMENTS (values)];
  size_t length = strlen (value), start = g_rand_int (random) % (size + 1) + 1;

  while (start < size && !(g_ascii_isdigit (data[start]) && strchr ("[,:", data[start - 1]) != NULL))
    start++;
  if (start >= size || size + length > max_size || g_rand_boolean (random))
    return LLVMFuzzerMutate (data, size, max_size);

  size_t end = start;
  while (end < size && (g_ascii_isdigit (data[end]) || data[end] == '.'))
    end++;
  memmove (data + start + length, data + end, size - end);
  for (size_t i = 0; i < length; i++)
    data[start + i] = value[i];
  return size - (end - start) + length;
}

static GprofProfile *
read_bytes (GBytes *bytes, GError **error)
{
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (bytes);

  return gprof_read_profile_from_stream (stream, NULL, error);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) input = g_bytes_new_static (data, size);
  g_autoptr (GprofProfile) profile = read_bytes (input, &error);

  g_assert_true ((profile == NULL) == (error != NULL));
  if (profile == NULL)
    return 0;

  g_autoptr (GBytes) written = gprof_fixture_export (profile, "gecko", NULL);
  g_autoptr (GprofProfile) again = read_bytes (written, &error);
  g_assert_no_error (error);

  g_autoptr (GprofProfile) known = gprof_fixture_full ();
  g_autoptr (GprofProfile) combined = gprof_combine ((GprofProfile *[]){ profile, known, again }, 3, &error);
  g_assert_true ((combined == NULL) == (error != NULL));
  return 0;
}
