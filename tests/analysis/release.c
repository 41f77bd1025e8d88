/* One release of an application: “release VERSION STEP…” stalls once for each step, and logs the step and its
 * length by its own clock. It is built twice, so that the two releases' addresses differ. */

#include <gprof.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define STALL_MS 150

static GMainLoop *loop;
static char **steps;
static gint64 step_start;

static gboolean begin_step (gpointer unused);

static gboolean
end_step (void)
{
  printf ("%s %.3f\n", *steps++, (g_get_monotonic_time () - step_start) / 1e3);
  fflush (stdout);
  g_timeout_add (30, begin_step, NULL);
  return G_SOURCE_REMOVE;
}

static gboolean
make_thumbnails (gpointer unused)
{
  step_start = g_get_monotonic_time ();
  for (clock_t end = clock () + STALL_MS * CLOCKS_PER_SEC / 1000; clock () < end;)
    for (volatile int i = 0; i < 100000; i++)
      ;
  return end_step ();
}

static gboolean
retry_later (gpointer milliseconds)
{
  step_start = g_get_monotonic_time ();
  g_usleep (GPOINTER_TO_SIZE (milliseconds) * 1000);
  return end_step ();
}

static gpointer
answer_slowly (gpointer fd)
{
  g_usleep (STALL_MS * 1000);
  close (GPOINTER_TO_INT (fd));
  return NULL;
}

static gboolean
load_settings (gpointer unused)
{
  int ends[2];
  char byte;

  step_start = g_get_monotonic_time ();
  g_assert_no_errno (pipe (ends));
  g_thread_unref (g_thread_new ("disk", answer_slowly, GINT_TO_POINTER (ends[1])));
  while (read (ends[0], &byte, 1) != 0)
    continue;
  close (ends[0]);
  return end_step ();
}

static void
add_step (GSourceFunc callback, gpointer data)
{
  g_source_set_name_by_id (g_idle_add (callback, data), "step");
}

/* The step “stay” keeps the loop running. */
static gboolean
begin_step (gpointer unused)
{
  if (*steps == NULL)
    g_main_loop_quit (loop);
  else if (g_str_equal (*steps, "computation"))
    add_step (make_thumbnails, NULL);
  else if (g_str_equal (*steps, "read"))
    add_step (load_settings, NULL);
  else if (!g_str_equal (*steps, "stay"))
    add_step (retry_later, GSIZE_TO_POINTER (g_str_equal (*steps, "hang") ? 2500 : STALL_MS));
  return G_SOURCE_REMOVE;
}

int
main (int argc, char **argv)
{
  if (*argv[1] != '\0')
    gprof_profiler_set_metadata (gprof_profiler_get_default (), "application-version", argv[1]);
  steps = argv + 2;
  loop = g_main_loop_new (NULL, FALSE);
  g_timeout_add (30, begin_step, NULL);
  g_main_loop_run (loop);
  return 0;
}
