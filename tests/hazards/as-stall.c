/* The mode “stalls” samples only a loop that is slow, so in it a scenario is played inside a dispatch. */

#include <glib.h>

#include "scenario.h"

/* The profiler takes 30 ms to notice, and more if its thread must wait for a CPU. */
#define ONSET_MS 150

static gboolean
stall (gpointer scenario)
{
  work_burn_ms (ONSET_MS);
  (*(const Scenario **) scenario)->run ();
  *(const Scenario **) scenario = NULL;
  return G_SOURCE_REMOVE;
}

void
play_scenario (const Scenario *scenario)
{
  /* That one closes the descriptor of any context that there is, and then runs a loop itself. */
  if (g_strcmp0 (g_getenv ("GPROF_MODE"), "stalls") != 0 || g_str_equal (scenario->name, "reuse_descriptors"))
    {
      scenario->run ();
      return;
    }
  g_timeout_add (10, stall, &scenario);
  while (scenario != NULL)
    g_main_context_iteration (NULL, TRUE);
}
