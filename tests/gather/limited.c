/* limited address-space|data MEGABYTES EXPORTER FILE: records, limits itself to that much more memory, and
 * captures while it keeps allocating 40 MB of its own. Prints “captured” or the error. */

#include <gprof.h>
#include <stdio.h>
#include <sys/resource.h>

static void
record (void)
{
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  for (int i = 0; i < 100000; i++)
    {
      GPROF_SCOPE ("test", "outer");
      GPROF_SCOPE ("test", "inner");

      gprof_mark_printf ("test", "text", "%d", i);
      gprof_mark ("test", "instant");
    }
  g_assert_true (gprof_profiler_stop (gprof_profiler_get_default (), NULL));
}

static void
limit_memory (gboolean is_data, rlim_t megabytes)
{
  const char *key = is_data ? "VmData:" : "VmSize:";
  g_autofree char *status = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  rlim_t bytes = g_ascii_strtoull (strstr (status, key) + strlen (key), NULL, 10) * 1024 + (megabytes << 20);
  g_assert_cmpint (setrlimit (is_data ? RLIMIT_DATA : RLIMIT_AS, &(struct rlimit){ bytes, bytes }), ==, 0);
}

static void
print_result (GObject *profiler, GAsyncResult *result, gpointer is_done)
{
  g_autoptr (GError) error = NULL;

  puts (gprof_gather_finish (GPROF_PROFILER (profiler), result, &error) ? "captured" : error->message);
  *(gboolean *) is_done = TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GFile) file = g_file_new_for_path (argv[4]);
  gboolean is_done = FALSE;

  record ();
  limit_memory (g_str_equal (argv[1], "data"), g_ascii_strtoull (argv[2], NULL, 10));
  gprof_gather_async (gprof_profiler_get_default (), argv[3], file, NULL, NULL, print_result, &is_done);
  while (!is_done)
    {
      gpointer volatile own = g_malloc (40 << 20);

      g_free (own);
      g_main_context_iteration (NULL, FALSE);
      g_usleep (200);
    }
  return 0;
}
