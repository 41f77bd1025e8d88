/* Has fake-gtk.c ask for Sysprof many times and from other threads, before and between its marks. */

#include "scene.h"

void fake_gtk_mark (const char *name);

static gpointer
mark_on_thread (gpointer unused)
{
  fake_gtk_mark ("elsewhere");
  return NULL;
}

static void
play_marks (void)
{
  for (int i = 0; i < 5; i++)
    {
      for (int j = 0; j < 5; j++)
        fake_gtk_mark (NULL);
      g_thread_join (g_thread_new ("worker", mark_on_thread, NULL));
      fake_gtk_mark ("layout");
      g_main_context_iteration (NULL, FALSE);
    }
}

#ifdef LINKED
static void
play_switched_on (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();

  g_object_set (profiler, "probes", "gtk-marks", NULL);
  g_assert_true (gprof_profiler_stop (profiler, NULL) && gprof_profiler_start (profiler, NULL));
  play_marks ();
}
#endif

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "marks", play_marks },
#ifdef LINKED
    { "switched-on", play_switched_on },
#endif
    { NULL },
  };

  return play_scene (scenes, argv[1]);
}
