/* Usage: fill-ring scopes|payloads
 * Writes markers of one kind until the ring, which the environment has started, is full. */

#include <gprof.h>

#include "gather/rings/gprof-recording-private.h"

int
main (int argc, char **argv)
{
  static const char *const names[] = { "measure", "allocate", "snapshot", "load-thumbnail" };
  gboolean has_payloads = g_str_equal (argv[1], "payloads");

  g_assert_true (gprof_is_recording ());
  for (guint i = 0; gprof_recorder_get_header ()->whole_since == 0; i++)
    if (has_payloads)
      gprof_mark_printf ("app", names[i % G_N_ELEMENTS (names)], "row %u", i % 5000);
    else
      {
        GPROF_SCOPE ("app", names[i % G_N_ELEMENTS (names)]);
      }
  return 0;
}
