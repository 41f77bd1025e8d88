/* Loops that are busy with short dispatches, some of which starve other sources. */

#include <glib-object.h>
#include <glib-unix.h>
#include <unistd.h>

#include "scene.h"

static GMainLoop *loop;

static double
now (void)
{
  return work_clock_ms (CLOCK_MONOTONIC);
}

typedef struct
{
  const char *name;
  double each_ms;
  int limit;
  int count;
  double time;
} Job;

static int n_jobs;

static gboolean
do_job (gpointer data)
{
  Job *job = data;
  double start = now ();

  while (now () - start < job->each_ms)
    ;
  job->time += now () - start;
  if (++job->count < job->limit)
    return G_SOURCE_CONTINUE;
  g_print ("job %s %d %f\n", job->name, job->count, job->time);
  if (--n_jobs == 0)
    g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static GSource *
add (GSource *source, const char *name, int priority, GSourceFunc callback, gpointer data)
{
  g_source_set_name (source, name);
  g_source_set_priority (source, priority);
  if (callback != NULL)
    g_source_set_callback (source, callback, data, NULL);
  g_source_attach (source, NULL);
  g_source_unref (source);
  return source;
}

static GSource *
add_job (const char *name, int priority, double each_ms, int limit)
{
  static Job jobs[100];
  static int n_used;
  Job *job = &jobs[n_used++];

  *job = (Job){ g_intern_string (name), each_ms, limit };
  n_jobs++;
  return add (g_idle_source_new (), name, priority, do_job, job);
}

static gboolean
quit (gpointer which)
{
  g_main_loop_quit (which);
  return G_SOURCE_REMOVE;
}

static void
run_for (guint ms)
{
  g_autoptr (GMainLoop) inner = g_main_loop_new (NULL, FALSE);

  g_timeout_add (ms, quit, inner);
  g_main_loop_run (inner);
}

static gboolean
run_dialog (gpointer unused)
{
  double start = now ();

  work_burn_ms (5);
  g_print ("job dialog 1 %f\n", now () - start);
  run_for (300);
  return G_SOURCE_REMOVE;
}

static void
play_sums (void)
{
  static Job by_closure = { "closure", 0.1, 500 };

  add (g_idle_source_new (), "dialog", G_PRIORITY_DEFAULT, run_dialog, NULL);
  run_for (1);
  add_job ("large", G_PRIORITY_DEFAULT, 0.4, 1000);
  add_job ("small", G_PRIORITY_DEFAULT, 0.1, 700);
  n_jobs++;
  g_source_set_closure (add (g_idle_source_new (), "closure", G_PRIORITY_DEFAULT, NULL, NULL),
                        g_cclosure_new (G_CALLBACK (do_job), &by_closure, NULL));
  g_main_loop_run (loop);
}

static void
play_killed (void)
{
  play_sums ();
  raise (SIGKILL);
}

static void
play_many (void)
{
  for (int i = 0; i < 50; i++)
    {
      g_autofree char *name = g_strdup_printf ("one of many %d", i);

      add_job (name, G_PRIORITY_DEFAULT, 0.01, 20);
    }
  g_main_loop_run (loop);
}

static double ready_since;

static gboolean
serve (void)
{
  g_print ("waited %f\n", now () - ready_since);
  return quit (loop);
}

static void
starve (GSource *source, int priority)
{
  run_for (1);
  add (source, "waiter", priority, G_SOURCE_FUNC (serve), NULL);
  add_job ("bystander", priority - 10, 0.02, 400);
  add_job ("hog", priority - 10, 0.5, 600);
  n_jobs++;
  ready_since = now ();
  g_main_loop_run (loop);
}

static void
play_timeout (void)
{
  starve (g_timeout_source_new (0), 120);
}

static void
play_result (void)
{
  starve (g_idle_source_new (), G_PRIORITY_DEFAULT);
}

static void
play_input (void)
{
  int ends[2];

  g_assert_true (pipe (ends) == 0 && write (ends[1], "", 1) == 1);
  starve (g_unix_fd_source_new (ends[0], G_IO_IN), G_PRIORITY_DEFAULT);
}

static gboolean
die_late (gpointer unused)
{
  static int n_calls;

  g_usleep (1000);
  if (++n_calls == 200)
    raise (SIGKILL);
  return G_SOURCE_CONTINUE;
}

static void
play_for_ever (void)
{
  run_for (1);
  add (g_idle_source_new (), "killer", G_PRIORITY_HIGH, die_late, NULL);
  run_for (0);
}

static gboolean
go_on (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

static gboolean
put_off (gpointer timer)
{
  g_source_set_ready_time (timer, g_get_monotonic_time () + G_TIME_SPAN_MINUTE);
  return G_SOURCE_CONTINUE;
}

static gboolean
stall (gpointer unused)
{
  g_usleep (300000);
  return G_SOURCE_REMOVE;
}

/* The timeout that runs this is due, and cannot be dispatched. */
static gboolean
work_in_timeout (gpointer unused)
{
  add_job ("redraw", 100, 0.5, 600);
  g_main_loop_run (loop);
  return G_SOURCE_REMOVE;
}

static void
play_bystanders (void)
{
  int ends[2];

  g_assert_true (pipe (ends) == 0);
  add (g_unix_fd_source_new (ends[0], G_IO_IN), "no input", 110, go_on, NULL);
  add (g_timeout_source_new (5), "served", G_PRIORITY_DEFAULT, go_on, NULL);
  add (g_timeout_source_new (5), "patient", G_PRIORITY_LOW, go_on, NULL);
  add (g_timeout_source_new (5), "timer", 50, put_off,
       add (g_timeout_source_new (60000), "not due", 110, go_on, NULL));
  add (g_timeout_source_new (20), "stall", G_PRIORITY_HIGH, stall, NULL);
  run_for (50);
  add (g_idle_source_new (), "polite", 125, go_on, NULL);
  add (g_timeout_source_new (0), "outer", 110, work_in_timeout, NULL);
  run_for (20);
}

static gboolean
wait_briefly (GSource *source, int *timeout)
{
  *timeout = 2;
  return FALSE;
}

/* A preloaded profiler misses the first poll, and a timeout could be due before the second. */
static gboolean
is_after_second_poll (GSource *source)
{
  static int n_polls;

  return ++n_polls >= 2;
}

static gboolean
begin_work (GSource *source, GSourceFunc callback, gpointer unused)
{
  add_job ("late work", G_PRIORITY_DEFAULT, 1, 300);
  return G_SOURCE_REMOVE;
}

static void
play_startup (void)
{
  static GSourceFuncs funcs = { wait_briefly, is_after_second_poll, begin_work };
  g_autoptr (GSource) source = g_source_new (&funcs, sizeof (GSource));

  TIMED (work_burn_ms (150));
  g_source_attach (source, NULL);
  g_main_loop_run (loop);
  run_for (300);
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "sums", play_sums },         { "killed", play_killed },
    { "many", play_many },         { "timeout", play_timeout },
    { "result", play_result },     { "input", play_input },
    { "for-ever", play_for_ever }, { "bystanders", play_bystanders },
    { "startup", play_startup },   { NULL },
  };

  loop = g_main_loop_new (NULL, FALSE);
  return play_scene (scenes, argv[1]);
}
