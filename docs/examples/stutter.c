/* A GTK 4 application with libgprof in it, and a button that makes it stutter. */

#include <gprof.h>
#include <gtk/gtk.h>

#include "stutter-stalls.h"

#define SETTLE_MS 300

static char *tour;
static guint64 tour_interval;

static gboolean
end_tour (gpointer app)
{
  gprof_interval_end (tour_interval);
  g_application_quit (app);
  return G_SOURCE_REMOVE;
}

static gboolean
stop_stuttering (gpointer app)
{
  g_simple_action_set_enabled (G_SIMPLE_ACTION (g_action_map_lookup_action (app, "stutter")), TRUE);
  g_print ("stuttered\n");
  return tour != NULL ? end_tour (app) : G_SOURCE_REMOVE;
}

static void
stutter (GSimpleAction *action, GVariant *parameter, gpointer app)
{
  g_simple_action_set_enabled (action, FALSE);
  plant_stalls (stop_stuttering, app);
}

/* What a test would do: use the application for a while, inside a marker, and quit. */
static gboolean
begin_tour (gpointer app)
{
  tour_interval = gprof_interval_begin ("example", "tour");
  if (g_str_equal (tour, "stutter"))
    g_action_group_activate_action (app, "stutter", NULL);
  else
    g_timeout_add (SETTLE_MS, end_tour, app);
  return G_SOURCE_REMOVE;
}

static gboolean
report_ready (gpointer app)
{
  g_print ("ready\n");
  return tour != NULL ? begin_tour (app) : G_SOURCE_REMOVE;
}

static gboolean
on_first_frame (GtkWidget *window, GdkFrameClock *clock, gpointer app)
{
  g_timeout_add_full (G_PRIORITY_LOW, SETTLE_MS, report_ready, app, NULL);
  return G_SOURCE_REMOVE;
}

static void
on_captured (GprofProfiler *profiler, const char *path, const char *reason, GtkLabel *label)
{
  g_autofree char *text = g_strdup_printf ("Saved %s", path);

  gtk_label_set_text (label, text);
}

static GtkWidget *
make_header (void)
{
  g_autoptr (GMenu) menu = g_menu_new ();
  GtkWidget *header = gtk_header_bar_new ();

  g_menu_append (menu, "Record a Profile", "app.gprof-record");
  gtk_header_bar_pack_end (
      GTK_HEADER_BAR (header),
      g_object_new (GTK_TYPE_MENU_BUTTON, "icon-name", "open-menu-symbolic", "menu-model", menu, NULL));
  return header;
}

static void
activate (GtkApplication *app)
{
  if (gtk_application_get_active_window (app) != NULL)
    return;

  GtkWidget *window = gtk_application_window_new (app);
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 18, "halign",
                              GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", "Watch the spinner.", "wrap", TRUE, "selectable", TRUE, NULL);

  gtk_box_append (box, g_object_new (GTK_TYPE_SPINNER, "spinning", TRUE, "height-request", 48, NULL));
  gtk_box_append (box,
                  g_object_new (GTK_TYPE_BUTTON, "label", "Stutter", "action-name", "app.stutter", NULL));
  gtk_box_append (box, label);
  g_object_set (window, "title", "Stutter", "default-width", 360, "default-height", 240, "child", box, NULL);
  gtk_window_set_titlebar (GTK_WINDOW (window), make_header ());

  g_signal_connect_object (gprof_profiler_get_default (), "captured", G_CALLBACK (on_captured), label, 0);
  gtk_widget_add_tick_callback (window, on_first_frame, app, NULL);
  gtk_window_present (GTK_WINDOW (window));
}

int
main (int argc, char **argv)
{
  static const GActionEntry actions[] = { { "stutter", stutter } };
  static const GOptionEntry options[] = {
    { "tour", 0, 0, G_OPTION_ARG_STRING, &tour, "Run by itself, and quit", "smooth|stutter" },
    { NULL },
  };
  g_autoptr (GtkApplication) app = gtk_application_new ("org.libgprof.Example", G_APPLICATION_DEFAULT_FLAGS);

  gprof_attach (G_APPLICATION (app)); /* The whole integration. */

  g_application_add_main_option_entries (G_APPLICATION (app), options);
  g_action_map_add_action_entries (G_ACTION_MAP (app), actions, G_N_ELEMENTS (actions), app);
  g_signal_connect (app, "activate", G_CALLBACK (activate), NULL);
  return g_application_run (G_APPLICATION (app), argc, argv);
}
