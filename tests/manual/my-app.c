/* The program that the manual's commands profile. */

#include <gprof.h>

#include "tests/support/work.h"

static gboolean
load_folder (gpointer loop)
{
  GPROF_SCOPE ("files", "load-folder");

  work_burn_ms (70);
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

int
main (void)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  gprof_attach (NULL);
  g_timeout_add (20, load_folder, loop);
  g_main_loop_run (loop);
  return 0;
}
