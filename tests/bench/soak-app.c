/* A GTK application that never rests: it animates, replaces widgets, writes markers, starts short threads
 * and stalls now and then. The script "soak" watches it. */

#include <glib-unix.h>
#include <gprof.h>
#include <gtk/gtk.h>

#include "tests/support/work.h"

#define STEP_MS 20
#define STEPS_BETWEEN_STALLS 100
#define STALL_MS 70

static gpointer
do_chore (gpointer unused)
{
  GPROF_SCOPE_WITH_STACK ("soak", "chore");

  work_burn_ms (1);
  return NULL;
}

static gboolean
take_step (gpointer window)
{
  static guint step;
  GPROF_SCOPE ("soak", "step");
  GPROF_LABEL ("stepping");
  g_autofree char *text = g_strdup_printf ("Step %u", ++step);
  GtkWidget *box = gtk_window_get_child (window);

  gtk_box_remove (GTK_BOX (box), gtk_widget_get_last_child (box));
  gtk_box_append (GTK_BOX (box), gtk_button_new_with_label (text));
  gprof_mark_printf ("soak", "replaced", "%s", text);
  gprof_counter_set ("Steps", GPROF_UNIT_NUMBER, step);
  g_thread_unref (g_thread_new ("chore", do_chore, NULL));
  if (step % STEPS_BETWEEN_STALLS == 0)
    g_usleep (STALL_MS * G_TIME_SPAN_MILLISECOND);
  return G_SOURCE_CONTINUE;
}

static gboolean
quit (gpointer app)
{
  g_application_quit (app);
  return G_SOURCE_REMOVE;
}

static void
activate (GtkApplication *app)
{
  GtkWidget *window = gtk_application_window_new (app);
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  gtk_box_append (box, g_object_new (GTK_TYPE_SPINNER, "spinning", TRUE, NULL));
  gtk_box_append (box, gtk_button_new ());
  g_object_set (window, "default-width", 200, "default-height", 100, "child", box, NULL);
  gtk_window_present (GTK_WINDOW (window));
  g_timeout_add_full (G_PRIORITY_DEFAULT_IDLE, STEP_MS, take_step, window, NULL);
}

int
main (int argc, char **argv)
{
  g_autoptr (GtkApplication) app = gtk_application_new ("org.libgprof.Soak", G_APPLICATION_DEFAULT_FLAGS);

  gprof_attach (G_APPLICATION (app));
  g_signal_connect (app, "activate", G_CALLBACK (activate), NULL);
  g_unix_signal_add (SIGTERM, quit, app);
  return g_application_run (G_APPLICATION (app), argc, argv);
}
