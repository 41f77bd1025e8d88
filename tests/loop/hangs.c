/* Stalls in places that are hard to see into: odd sources, nested loops, jumps, and before the recording. */

#include <glib-unix.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

#define HOLD_MS 300

static GMainLoop *loop;
static GAsyncQueue *hanging;
static jmp_buf way_out;

static gboolean
quit (gpointer which)
{
  g_main_loop_quit (which);
  return G_SOURCE_REMOVE;
}

static gboolean
do_nothing (gpointer unused)
{
  return G_SOURCE_REMOVE;
}

static void
add_named (GMainContext *context, GSource *source, const char *name, GSourceFunc callback)
{
  g_source_set_name (source, name);
  if (callback != NULL)
    g_source_set_callback (source, callback, NULL, NULL);
  g_source_attach (source, context);
  g_source_unref (source);
}

static void
run_from (const char *name, GSourceFunc callback)
{
  add_named (NULL, g_timeout_source_new (20), name, callback);
  g_main_loop_run (loop);
}

static GSource *
new_heap_source (GSourceFuncs funcs)
{
  static GSourceFuncs *kept;
  GSource *source = g_source_new (kept = g_memdup2 (&funcs, sizeof funcs), sizeof (GSource));

  g_source_set_ready_time (source, g_get_monotonic_time () + 20000);
  return source;
}

static WORK_FUNCTION void
hold (void)
{
  TIMED (g_getenv ("BUSY") != NULL ? work_burn_ms (HOLD_MS) : g_usleep (HOLD_MS * G_TIME_SPAN_MILLISECOND));
}

static WORK_FUNCTION void
hang (void)
{
  g_async_queue_push (hanging, hanging);
  for (;;)
    g_getenv ("BUSY") != NULL ? work_burn_ms (HOLD_MS) : g_usleep (G_TIME_SPAN_HOUR);
}

static gpointer
exit_during_hang (gpointer before_exit)
{
  g_async_queue_pop (hanging);
  if (before_exit != NULL)
    ((void (*) (void)) before_exit) ();

  /* However loaded the machine is, a busy hang gets the CPU for long enough to be the program's own. */
  double enough = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) + 100;
  g_usleep (600000);
  while (g_getenv ("BUSY") != NULL && work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) < enough)
    g_usleep (100000);
  exit (0);
}

static void
expect_hang (void (*before_exit) (void))
{
  g_thread_unref (g_thread_new ("ender", exit_during_hang, before_exit));
}

static WORK_FUNCTION gboolean
hang_in_callback (gpointer unused)
{
  hang ();
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
hang_in_dispatch (GSource *source, GSourceFunc callback, gpointer data)
{
  hang ();
  return G_SOURCE_REMOVE;
}

static gboolean
call_back (GSource *source, GSourceFunc callback, gpointer data)
{
  return callback (data);
}

static void
play_bare (void)
{
  expect_hang (NULL);
  add_named (NULL, new_heap_source ((GSourceFuncs){ .dispatch = hang_in_dispatch }), "bare", NULL);
  g_main_loop_run (loop);
}

static void
play_crowd (void)
{
  static GSourceFuncs kinds[100];

  expect_hang (NULL);
  for (int i = 0; i < 5000; i++)
    g_source_remove (g_idle_add (do_nothing, NULL));
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      kinds[i].dispatch = call_back;

      GSource *source = g_source_new (&kinds[i], sizeof (GSource));
      g_source_set_ready_time (source, 0);
      add_named (NULL, source, "crowd", i + 1 < G_N_ELEMENTS (kinds) ? do_nothing : hang_in_callback);
    }
  g_main_loop_run (loop);
}

static WORK_FUNCTION void
hang_in_destroy (gpointer unused)
{
  hang ();
}

static void
play_destroy (void)
{
  expect_hang (NULL);
  g_timeout_add_full (G_PRIORITY_DEFAULT, 20, do_nothing, NULL, hang_in_destroy);
  g_main_loop_run (loop);
}

static WORK_FUNCTION gboolean
hang_in_check (GSource *source)
{
  hang ();
  return FALSE;
}

static void
play_check (void)
{
  expect_hang (NULL);
  add_named (NULL, new_heap_source ((GSourceFuncs){ .check = hang_in_check }), "checker", NULL);
  g_main_loop_run (loop);
}

static WORK_FUNCTION gboolean
hang_in_prepare (GSource *source, int *timeout)
{
  hang ();
  return FALSE;
}

static gboolean
add_preparer (gpointer prepare)
{
  add_named (NULL, new_heap_source ((GSourceFuncs){ .prepare = prepare, .dispatch = call_back }), "preparer",
             do_nothing);
  return G_SOURCE_REMOVE;
}

static void
play_prepare (void)
{
  expect_hang (NULL);
  g_timeout_add (20, add_preparer, hang_in_prepare);
  g_main_loop_run (loop);
}

/* With BUSY it is then ready, so that the poll does not wait. */
static WORK_FUNCTION gboolean
hold_in_prepare (GSource *source, int *timeout)
{
  static gboolean has_held;

  if (!has_held)
    {
      hold ();
      g_timeout_add (300, quit, loop);
    }
  has_held = TRUE;
  *timeout = -1;
  return g_getenv ("BUSY") != NULL;
}

static void
play_slow_prepare (void)
{
  g_timeout_add (20, add_preparer, hold_in_prepare);
  g_main_loop_run (loop);
}

static WORK_FUNCTION gboolean
hold_and_quit (GSource *source, GSourceFunc callback, gpointer data)
{
  hold ();
  return quit (loop);
}

static void
play_bare_quitting (void)
{
  add_named (NULL, new_heap_source ((GSourceFuncs){ .dispatch = hold_and_quit }), "bare", NULL);
  g_main_loop_run (loop);
  g_usleep (600000);
}

static WORK_FUNCTION gboolean
hold_in_callback (gpointer unused)
{
  hold ();
  g_timeout_add (20, quit, loop);
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
run_dialog (gpointer unused)
{
  GMainLoop *outer = loop;

  loop = g_main_loop_new (NULL, FALSE);
  run_from ("inner", hold_in_callback);
  g_main_loop_unref (loop);
  return quit (loop = outer);
}

static void
play_nested (void)
{
  run_from ("outer", run_dialog);
}

static gboolean
jump (gpointer unused)
{
  longjmp (way_out, 1);
}

static WORK_FUNCTION void
jump_out_of_loop (void)
{
  add_named (NULL, g_timeout_source_new (20), "jumper", jump);
  if (setjmp (way_out) == 0)
    for (;;)
      g_main_context_iteration (NULL, TRUE);
}

static WORK_FUNCTION gboolean
catch_and_hold (gpointer unused)
{
  jump_out_of_loop ();
  hold ();
  g_timeout_add (20, quit, loop);
  return G_SOURCE_REMOVE;
}

static void
play_caught (void)
{
  run_from ("catcher", catch_and_hold);
}

static WORK_FUNCTION gboolean
catch_and_hang (gpointer unused)
{
  jump_out_of_loop ();
  hang ();
  return G_SOURCE_REMOVE;
}

static void
play_caught_hang (void)
{
  expect_hang (NULL);
  run_from ("catcher", catch_and_hang);
}

static void
play_after_jump (void)
{
  jump_out_of_loop ();
  run_from ("later", hold_in_callback);
}

static void
play_left_by_jump (void)
{
  jump_out_of_loop ();
  hold ();
}

static void
play_left_for_another (void)
{
  g_autoptr (GMainContext) unwatched = g_main_context_new ();

  g_timeout_add (20, quit, loop);
  g_main_loop_run (loop);
  add_named (unwatched, g_timeout_source_new (100), "unwatched", hold_in_callback);
  while (!g_main_context_iteration (unwatched, TRUE))
    continue;
}

#ifdef LINKED
static void
start (void)
{
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
}

static void
play_frozen (void)
{
  g_assert_true (gprof_profiler_stop (gprof_profiler_get_default (), NULL));
  expect_hang (start);
  run_from ("freezer", hang_in_callback);
}

static void
play_left_before (void)
{
  g_assert_true (gprof_profiler_stop (gprof_profiler_get_default (), NULL));
  g_timeout_add (20, quit, loop);
  g_main_loop_run (loop);
  start ();
  hold ();
  g_main_context_iteration (NULL, FALSE);
}

static gboolean
leave (gpointer unused)
{
  exit (0);
}

static gpointer
run_second_loop (gpointer unused)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainLoop) second = g_main_loop_new (context, FALSE);

  gprof_profiler_watch_context (gprof_profiler_get_default (), context);
  g_async_queue_pop (hanging);
  add_named (context, g_timeout_source_new (200), "second", hold_in_callback);
  add_named (context, g_unix_fd_source_new (STDIN_FILENO, G_IO_HUP), "leaver", leave);
  g_main_loop_run (second);
  return NULL;
}

static void
play_two_loops (void)
{
  g_thread_unref (g_thread_new ("second", run_second_loop, NULL));
  run_from ("first", hang_in_callback);
}

/* Runs when the context's last reference has gone. */
static void
restart (gpointer unused)
{
  g_assert_true (gprof_profiler_stop (gprof_profiler_get_default (), NULL));
  start ();
}

static void
play_freed_context (void)
{
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  /* Sources go before and after the watch. */
  for (int is_first = 0; is_first < 2; is_first++)
    {
      g_autoptr (GMainContext) context = g_main_context_new ();
      g_autoptr (GSource) source = g_idle_source_new ();

      g_source_set_priority (source, is_first ? G_MININT : G_MAXINT);
      g_source_set_callback (source, do_nothing, NULL, restart);
      g_source_attach (source, context);
      gprof_profiler_watch_context (gprof_profiler_get_default (), context);
    }
  run_from ("survivor", hold_in_callback);
}
#endif

/* Each source has a name of its own, and together they would fill the ring's table of names. */
static gboolean
add_next_of_many (gpointer last_callback)
{
  static guint n_left = 10000;
  g_autofree char *name = g_strdup_printf ("download of item number %u from the server", n_left);

  if (n_left-- > 0)
    g_source_set_name_by_id (g_idle_add (add_next_of_many, last_callback), name);
  else
    add_named (NULL, g_timeout_source_new (20), "the last of the many sources that this program has named",
               last_callback);
  return G_SOURCE_REMOVE;
}

static void
play_many_names (void)
{
  g_timeout_add (50, add_next_of_many, hold_in_callback);
  g_main_loop_run (loop);
}

static void
play_many_names_hang (void)
{
  expect_hang (NULL);
  g_timeout_add (50, add_next_of_many, hang_in_callback);
  g_main_loop_run (loop);
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "bare", play_bare },
    { "crowd", play_crowd },
    { "many-names", play_many_names },
    { "many-names-hang", play_many_names_hang },
    { "destroy", play_destroy },
    { "check", play_check },
    { "prepare", play_prepare },
    { "slow-prepare", play_slow_prepare },
    { "bare-quitting", play_bare_quitting },
    { "nested", play_nested },
    { "caught", play_caught },
    { "caught-hang", play_caught_hang },
    { "after-jump", play_after_jump },
    { "left-by-jump", play_left_by_jump },
    { "left-for-another", play_left_for_another },
#ifdef LINKED
    { "frozen", play_frozen },
    { "left-before", play_left_before },
    { "two-loops", play_two_loops },
    { "freed-context", play_freed_context },
#endif
    { NULL },
  };

  loop = g_main_loop_new (NULL, FALSE);
  hanging = g_async_queue_new ();
  return play_scene (scenes, argv[1]);
}
