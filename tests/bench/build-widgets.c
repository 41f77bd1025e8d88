/* GTK's work at its most allocation-heavy: builds, styles, measures and drops so many dialogs. */

#include <gtk/gtk.h>

static guint n_left;

static gboolean
build_dialog (gpointer loop)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  GtkWidget *window = g_object_new (GTK_TYPE_WINDOW, "child", box, NULL);

  for (guint i = 0; i < 10; i++)
    {
      g_autofree char *title = g_strdup_printf ("Setting <b>%u</b> of dialog %u", i, n_left);
      GtkWidget *row = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

      gtk_box_append (GTK_BOX (row), g_object_new (GTK_TYPE_LABEL, "label", title, "use-markup", TRUE, NULL));
      gtk_box_append (GTK_BOX (row), gtk_entry_new ());
      gtk_box_append (GTK_BOX (row), gtk_check_button_new_with_label ("Enabled"));
      gtk_box_append (GTK_BOX (row), gtk_button_new_with_label ("Reset"));
      gtk_box_append (GTK_BOX (box), row);
    }
  gtk_widget_measure (box, GTK_ORIENTATION_VERTICAL, -1, &(int){ 0 }, NULL, NULL, NULL);
  gtk_window_destroy (GTK_WINDOW (window));
  if (--n_left == 0)
    g_main_loop_quit (loop);
  return n_left > 0;
}

int
main (int argc, char **argv)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  n_left = argc > 1 ? MAX (g_ascii_strtoull (argv[1], NULL, 10), 1) : 100;
  gtk_init ();
  g_idle_add (build_dialog, loop);
  g_main_loop_run (loop);
  return 0;
}
