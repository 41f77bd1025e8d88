/* Prints how much its private and shared memory has grown through recording, and the profiler's own figure.
 */

#include <gprof.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/work.h"

static guint64
read_resident_bytes (void)
{
  g_autofree char *rollup = NULL;

  g_file_get_contents ("/proc/self/smaps_rollup", &rollup, NULL, NULL);
  return 1024 * (strtoull (strstr (rollup, "Anonymous:") + 10, NULL, 10) +
                 strtoull (strstr (rollup, "Pss_Shmem:") + 10, NULL, 10));
}

static guint64
add_up_report (void)
{
  g_autoptr (GVariant) report = gprof_profiler_dup_memory_report (gprof_profiler_get_default ());
  guint64 bytes, total = 0;
  GVariantIter iter;
  const char *path;

  for (g_variant_iter_init (&iter, report); g_variant_iter_next (&iter, "(&st&s)", &path, &bytes, NULL);)
    total += g_str_has_suffix (path, "/reserved") ? 0 : bytes;
  return total;
}

int
main (int argc, char **argv)
{
  guint n_markers = strtoul (argv[1], NULL, 10);

  gprof_attach (NULL);
  g_main_context_iteration (NULL, FALSE);
  /* The test says when we are on the bus. */
  getchar ();

  guint64 before = read_resident_bytes ();
  gprof_profiler_start (gprof_profiler_get_default (), NULL);
  for (guint i = 0; i < n_markers; i++)
    gprof_mark_printf_full (GPROF_MARK_STACK, "test", "filler", "%u", i);
  work_burn_ms (100);

  guint64 reported = add_up_report ();
  g_print ("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", read_resident_bytes () - before, reported);
  return 0;
}
