#include "gtk-workloads.h"

#include <gtk/gtk.h>

#define N_BUTTONS 48
/* One and a half frames at 60 Hz. */
#define LATE_US 25000
#define N_ROWS 100000
#define ROWS_PER_FRAME 10

static GtkWidget *buttons[N_BUTTONS];
static guint n_frames, n_late_frames;

static gboolean
count_frame (GtkWidget *window, GdkFrameClock *clock, gpointer unused)
{
  static gint64 last;
  gint64 now = g_get_monotonic_time ();

  n_late_frames += last != 0 && now - last > LATE_US;
  last = now;
  n_frames++;
  return G_SOURCE_CONTINUE;
}

static void
show (GtkWidget *child, GtkTickCallback change)
{
  GtkWidget *window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", 960, "default-height", 700, "child", child, NULL);

  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, NULL);
  gtk_widget_add_tick_callback (child, change, NULL, NULL);
  gtk_widget_add_tick_callback (window, count_frame, NULL, NULL);
  gtk_window_present (GTK_WINDOW (window));
}

static gboolean
change_buttons (GtkWidget *grid, GdkFrameClock *clock, gpointer unused)
{
  for (guint i = 0; i < N_BUTTONS; i++)
    {
      g_autofree char *label = g_strdup_printf ("%u", (n_frames + 1) * (i + 7) * 7919 % 100000);

      gtk_button_set_label (GTK_BUTTON (buttons[i]), label);
      gtk_widget_set_css_classes (
          buttons[i],
          (const char *[]){ "text-button", (n_frames + i) % 2 ? "flat" : "suggested-action", NULL });
    }
  return G_SOURCE_CONTINUE;
}

void
workload_show_buttons (void)
{
  gtk_init ();

  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "column-homogeneous", TRUE, NULL);
  for (guint i = 0; i < N_BUTTONS; i++)
    gtk_grid_attach (GTK_GRID (grid), buttons[i] = gtk_button_new (), i % 6, i / 6, 1, 1);
  show (grid, change_buttons);
}

static void
compute_text (GTask *task, gpointer label, gpointer position, GCancellable *cancellable)
{
  g_task_return_pointer (
      task, g_compute_checksum_for_data (G_CHECKSUM_SHA256, (guchar *) &position, sizeof position), g_free);
}

static void
show_text (GObject *label, GAsyncResult *result, gpointer unused)
{
  g_autofree char *text = g_task_propagate_pointer (G_TASK (result), NULL);

  gtk_label_set_text (GTK_LABEL (label), text);
}

static void
set_up_row (GtkListItemFactory *factory, GtkListItem *item)
{
  gtk_list_item_set_child (item, g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, NULL));
}

static void
bind_row (GtkListItemFactory *factory, GtkListItem *item)
{
  g_autoptr (GTask) task = g_task_new (gtk_list_item_get_child (item), NULL, show_text, NULL);

  g_task_set_task_data (task, GUINT_TO_POINTER (gtk_list_item_get_position (item)), NULL);
  g_task_run_in_thread (task, compute_text);
}

static gboolean
scroll (GtkWidget *scroller, GdkFrameClock *clock, gpointer unused)
{
  GtkAdjustment *adjustment = gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (scroller));

  gtk_adjustment_set_value (adjustment, gtk_adjustment_get_upper (adjustment) / N_ROWS *
                                            (n_frames * ROWS_PER_FRAME % N_ROWS));
  return G_SOURCE_CONTINUE;
}

void
workload_show_list (void)
{
  gtk_init ();

  GtkStringList *rows = gtk_string_list_new (NULL);
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  for (guint i = 0; i < N_ROWS; i++)
    gtk_string_list_append (rows, "");
  g_signal_connect (factory, "setup", G_CALLBACK (set_up_row), NULL);
  g_signal_connect (factory, "bind", G_CALLBACK (bind_row), NULL);

  GtkWidget *list =
      gtk_list_view_new (GTK_SELECTION_MODEL (gtk_no_selection_new (G_LIST_MODEL (rows))), factory);
  show (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", list, NULL), scroll);
}

void
workload_draw_frames (guint count)
{
  for (count += n_frames; n_frames < count;)
    g_main_context_iteration (NULL, TRUE);
}

double
workload_get_late_percent (void)
{
  return 100.0 * n_late_frames / n_frames;
}
