/* A fixed amount of GTK's work: styling, layout, text and drawing. The demos fit their work to the frame
 * rate, so they cannot show what a profiler adds. Prints the milliseconds of CPU time that the whole process
 * took for it. */

#include <gtk/gtk.h>
#include <stdlib.h>

#include "tests/support/work.h"

#define N_BUTTONS 60

static GtkWidget *buttons[N_BUTTONS];
static guint n_frames;

static gboolean
change_everything (GtkWidget *window, GdkFrameClock *clock, gpointer unused)
{
  for (guint i = 0; i < N_BUTTONS; i++)
    {
      g_autofree char *label = g_strdup_printf ("%u", (n_frames + 1) * (i + 7) * 7919 % 100000);

      gtk_button_set_label (GTK_BUTTON (buttons[i]), label);
      gtk_widget_set_css_classes (
          buttons[i],
          (const char *[]){ "text-button", (n_frames + i) % 2 ? "flat" : "suggested-action", NULL });
    }
  n_frames++;
  return G_SOURCE_CONTINUE;
}

static void
draw_frames (guint count)
{
  for (count += n_frames; n_frames < count;)
    g_main_context_iteration (NULL, TRUE);
}

int
main (int argc, char **argv)
{
  gtk_init ();
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, NULL);

  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "column-homogeneous", TRUE, NULL);
  GtkWidget *window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", 1000, "default-height", 700, "child", grid, NULL);
  for (guint i = 0; i < N_BUTTONS; i++)
    gtk_grid_attach (GTK_GRID (grid), buttons[i] = gtk_button_new (), i % 6, i / 6, 1, 1);
  gtk_widget_add_tick_callback (window, change_everything, NULL, NULL);
  gtk_window_present (GTK_WINDOW (window));

  guint count = strtoul (argv[1], NULL, 10);
  draw_frames (count / 3);

  double start = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID);
  draw_frames (count);
  g_print ("%d\n", (int) (work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - start));
  return 0;
}
