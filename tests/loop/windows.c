/* For GTK 3 and 4. */

#include <gtk/gtk.h>

#include "scene.h"

#define N_FRAMES 12

static int build_ms;
static gboolean is_done;
static gboolean is_slow;

static WORK_FUNCTION void
draw_slowly (void)
{
  work_burn_ms (25);
}

static void
draw (void)
{
  static int n_frames;

  if (is_slow)
    draw_slowly ();
  is_done |= is_slow && ++n_frames == N_FRAMES;
  if (!is_slow && n_frames++ == 0)
    g_print ("ready\n");
}

static gboolean
redraw (GtkWidget *area, GdkFrameClock *clock, gpointer unused)
{
  gtk_widget_queue_resize (area);
  return G_SOURCE_CONTINUE;
}

static gboolean
finish (gpointer unused)
{
  is_done = TRUE;
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION void
on_clicked (void)
{
  TIMED (g_usleep (400000));
  g_timeout_add (20, finish, NULL);
}

#if GTK_MAJOR_VERSION == 3
static gboolean
on_draw (GtkWidget *area, cairo_t *cairo)
{
  draw ();
  return FALSE;
}
#else
static void
on_draw (GtkDrawingArea *area, cairo_t *cairo, int width, int height, gpointer unused)
{
  draw ();
}
#endif

static void
on_realize (void)
{
  work_burn_ms (build_ms);
}

/* A button that fills the screen's top left corner. */
static void
show_window (void)
{
  GtkWidget *window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", 200, "default-height", 200, "decorated", FALSE, NULL);
  GtkWidget *area = gtk_drawing_area_new ();
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", area, NULL);

  g_object_set (window, "child", button, NULL);
  g_signal_connect (button, "clicked", on_clicked, NULL);
  g_signal_connect (window, "realize", on_realize, NULL);
  if (is_slow)
    gtk_widget_add_tick_callback (area, redraw, NULL, NULL);
#if GTK_MAJOR_VERSION == 3
  g_signal_connect (area, "draw", G_CALLBACK (on_draw), NULL);
  gtk_widget_show_all (window);
#else
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (area), on_draw, NULL, NULL);
  gtk_window_present (GTK_WINDOW (window));
#endif
}

static void
init (void)
{
#if GTK_MAJOR_VERSION == 3
  gtk_init (NULL, NULL);
#else
  gtk_init ();
#endif
}

static void
play_click (void)
{
  init ();
  show_window ();
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);
  g_main_context_iteration (NULL, FALSE);
}

static void
play_slow_draw (void)
{
  is_slow = TRUE;
  play_click ();
}

static void
play_phases (void)
{
  TIMED (init (); work_burn_ms (100));
  /* Frames are seen from the loop's first turn. */
  g_main_context_iteration (NULL, FALSE);
  is_slow = TRUE;
  build_ms = 60;
  show_window ();
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);

  is_done = FALSE;
#if GTK_MAJOR_VERSION == 3
  gdk_threads_add_timeout (0, finish, NULL);
#else
  g_timeout_add (0, finish, NULL);
#endif
  while (!is_done)
    g_main_context_iteration (NULL, TRUE);
}

static void
show_child (void)
{
  const char *argv[] = { "sh", "-c", "echo \"variable=$SYSPROF_CONTROL_FD\"; ls -l /proc/self/fd/", NULL };

  g_assert_true (g_spawn_sync (NULL, (char **) argv, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL,
                               NULL, NULL));
}

static gpointer
parse_interface (gpointer unused)
{
  g_object_unref (gtk_builder_new_from_string ("<interface/>", -1));
  return NULL;
}

/* All that could go wrong with a descriptor that is named by a variable. */
static void
play_careless (void)
{
  closefrom (100);
  g_assert_null (g_getenv ("SYSPROF_CONTROL_FD"));
  play_slow_draw ();
  g_thread_join (g_thread_new ("parser", parse_interface, NULL));
  show_child ();
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "click", play_click },
    { "slow-draw", play_slow_draw },
    { "phases", play_phases },
    { "careless", play_careless },
    { NULL },
  };

  return play_scene (scenes, argv[1]);
}
