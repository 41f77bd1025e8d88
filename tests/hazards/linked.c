/* Usage: linked SCENARIO [VARIANT]
 * With OWN_PROFILE set, starts the profiler first and captures into that file afterwards. */

#include <gprof.h>

#include "scenario.h"

static void
keep_result (GObject *profiler, GAsyncResult *result, gpointer place)
{
  *(GAsyncResult **) place = g_object_ref (result);
}

static void
capture (GprofProfiler *profiler, const char *path)
{
  /* First, as GIO may start a thread. */
  gprof_profiler_stop (profiler, NULL);

  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) error = NULL;

  gprof_gather_async (profiler, "gecko", file, NULL, NULL, keep_result, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);
  gprof_gather_finish (profiler, result, &error);
  g_assert_no_error (error);
}

int
main (int argc, char **argv)
{
  const Scenario *scenario = prepare_scenario (argc, argv);
  const char *path = g_getenv ("OWN_PROFILE");
  g_autoptr (GError) error = NULL;

  if (path != NULL && !gprof_profiler_start (gprof_profiler_get_default (), &error))
    g_printerr ("%s\n", error->message);
  play_scenario (scenario);
  if (path != NULL && error == NULL)
    capture (gprof_profiler_get_default (), path);
  return 0;
}
