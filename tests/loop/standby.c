/* Scenes for the mode “stalls”: loops that are busy without being slow. */

#include "scene.h"
#include "tests/support/sleeps.h"

static GMainLoop *loop;

static gboolean
quit (gpointer unused)
{
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
short_turn (gpointer unused)
{
  static int n_turns;

  TIMED (work_burn_ms (2); g_usleep (2000));
  return ++n_turns < 60 || quit (NULL);
}

static WORK_FUNCTION gpointer
work_beside (gpointer unused)
{
  TIMED (work_burn_ms (60));
  return NULL;
}

static void
play_short_turns (void)
{
  GThread *thread = g_thread_new ("bystander", work_beside, NULL);

  g_timeout_add (12, short_turn, NULL);
  TIMED (g_main_loop_run (loop));
  g_thread_join (thread);
}

static gpointer
count_wake_ups (gpointer unused)
{
  long count = G_MAXLONG;

  /* However long the start takes to settle, a watcher that woke every second would never let this end. */
  for (int i = 0; i < 10 && count > 0; i++)
    {
      long before = count_others_sleeps ();

      g_usleep (1300000);
      count = count_others_sleeps () - before;
    }
  g_print ("wake-ups %ld\n", count);
  quit (NULL);
  return NULL;
}

static void
play_idle (void)
{
  GThread *thread = g_thread_new ("counter", count_wake_ups, NULL);

  g_main_loop_run (loop);
  g_thread_join (thread);
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = { { "short-turns", play_short_turns }, { "idle", play_idle }, { NULL } };

  loop = g_main_loop_new (NULL, FALSE);
  return play_scene (scenes, argv[1]);
}
