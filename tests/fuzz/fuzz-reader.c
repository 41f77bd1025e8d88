/* Any input is either refused with an error, or is a profile that survives being written, read and combined.
 */

#include "gather/combine/gprof-combine-private.h"
#include "gather/read/gprof-read-private.h"
#include "gprof-fixtures.h"

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

static GprofProfile *
read_bytes (GBytes *bytes, GError **error)
{
  g_autoptr (GInputStream) stream = g_memory_input_stream_new_from_bytes (bytes);

  return gprof_private_read_profile_from_stream (stream, NULL, error);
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
  g_autoptr (GprofProfile) combined =
      gprof_private_combine ((GprofProfile *[]){ profile, known, again }, 3, &error);
  g_assert_true ((combined == NULL) == (error != NULL));
  return 0;
}
