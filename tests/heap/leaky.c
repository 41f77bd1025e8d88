/* An application that works in many small steps. For each line of its input it does 100 of them, and answers
 * “ok”. The line “leak” has it lose 20 MB and 1,000 labels, beside 2 GB that it frees at once. */

#include <gtk/gtk.h>
#include <stdio.h>

#include "tests/support/work.h"

#ifdef LINKED
#include <gprof.h>
#endif

#define N_STEPS 100
#define STEP_MS 12

static gboolean leaks;
static guint n_steps;

static WORK_FUNCTION void
decode_thumbnails (void)
{
  for (guint i = 0; i < 10000; i++)
    {
      void *volatile pixels = g_malloc (2000);

      g_free (pixels);
    }
}

static WORK_FUNCTION void
remember_history (void)
{
  for (guint i = 0; i < 400; i++)
    {
      void *volatile entry = g_malloc0 (500);

      if (!leaks)
        g_free (entry);
    }
}

static WORK_FUNCTION void
make_rows (void)
{
  for (guint i = 0; i < 10; i++)
    {
      GtkWidget *label = g_object_ref_sink (gtk_label_new ("A row"));

      g_object_unref (g_object_ref_sink (gtk_button_new_with_label ("Remove")));
      if (!leaks)
        g_object_unref (label);
    }
}

static gboolean
take_step (gpointer unused)
{
  decode_thumbnails ();
  remember_history ();
  make_rows ();
  if (++n_steps % N_STEPS != 0)
    return G_SOURCE_CONTINUE;
  puts ("ok");
  fflush (stdout);
  return G_SOURCE_REMOVE;
}

static gboolean
read_command (GIOChannel *input, GIOCondition condition, gpointer loop)
{
  g_autofree char *line = NULL;

  if (g_io_channel_read_line (input, &line, NULL, NULL, NULL) != G_IO_STATUS_NORMAL)
    {
      g_main_loop_quit (loop);
      return G_SOURCE_REMOVE;
    }
  leaks = g_str_equal (line, "leak\n");
  g_timeout_add (STEP_MS, take_step, NULL);
  return G_SOURCE_CONTINUE;
}

int
main (void)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (GIOChannel) input = g_io_channel_unix_new (0);

  gtk_init ();
#ifdef LINKED
  gprof_attach (NULL);
#endif
  g_io_add_watch (input, G_IO_IN | G_IO_HUP, read_command, loop);
  g_main_loop_run (loop);
  return 0;
}
