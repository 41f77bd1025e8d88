/* Scenes in which a stall has a known origin, beside others that are innocent. It is built without
 * optimisation, so that each function is on the stack. */

#include <dlfcn.h>
#include <gio/gio.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

static GMainLoop *loop;
static sem_t may_go_on, has_returned;

static void
run_loop (GSourceFunc first)
{
  loop = g_main_loop_new (NULL, FALSE);
  g_timeout_add (10, first, NULL);
  g_main_loop_run (loop);
}

static gboolean
rebuild_index (gpointer milliseconds)
{
  g_usleep (GPOINTER_TO_SIZE (milliseconds) * 1000);
  if (GPOINTER_TO_SIZE (milliseconds) > 100)
    g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

static void
on_tag_renamed (void)
{
  g_idle_add (rebuild_index, GSIZE_TO_POINTER (150)); /* the culprit's line */
}

static void
on_note_opened (void)
{
  g_idle_add (rebuild_index, GSIZE_TO_POINTER (0));
}

/* The culprit's source takes the address of a bystander's, and has others before and after it. */
static gboolean
open_and_rename (gpointer unused)
{
  static guint n_calls;

  on_note_opened ();
  if (++n_calls == 5)
    on_tag_renamed ();
  on_note_opened ();
  return n_calls < 5;
}

static void
play_two_places (void)
{
  run_loop (open_and_rename);
}

static void
do_nothing (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  g_task_return_boolean (task, TRUE);
}

static void
sleep_on_worker (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  TIMED (g_usleep (40000));
  g_task_return_boolean (task, TRUE);
  sem_post (&has_returned);
}

static void
run_task (GTask *task, GTaskThreadFunc func)
{
  g_task_run_in_thread (task, func);
  g_object_unref (task);
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer unused)
{
  on_tag_renamed ();
}

static void
start_bystander (void)
{
  run_task (g_task_new (NULL, NULL, NULL, NULL), do_nothing);
}

static void
hold_worker (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  sem_wait (&may_go_on);
  g_task_return_boolean (task, TRUE);
}

/* GIO has ten workers. The loop is then kept busy until some time after the task has ended. */
static gboolean
start_loading (gpointer unused)
{
  start_bystander ();
  for (int i = 0; i < 10; i++)
    run_task (g_task_new (NULL, NULL, NULL, NULL), hold_worker);
  run_task (g_task_new (NULL, NULL, on_loaded, NULL), sleep_on_worker);
  start_bystander ();
  g_usleep (30000);
  for (int i = 0; i < 10; i++)
    sem_post (&may_go_on);
  sem_wait (&has_returned);
  g_usleep (180000);
  return G_SOURCE_REMOVE;
}

static gboolean
on_click (gpointer unused)
{
  g_idle_add (start_loading, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_chain (void)
{
  sem_init (&may_go_on, 0, 0);
  sem_init (&has_returned, 0, 0);
  run_loop (on_click);
}

static gboolean
requeue (gpointer count)
{
  if (GPOINTER_TO_SIZE (count) < 100)
    g_idle_add (requeue, GSIZE_TO_POINTER (GPOINTER_TO_SIZE (count) + 1));
  else
    on_tag_renamed ();
  return G_SOURCE_REMOVE;
}

static void
play_requeue (void)
{
  run_loop (requeue);
}

static gpointer
rename_on_thread (gpointer unused)
{
  on_tag_renamed ();
  return NULL;
}

static gboolean
start_thread (gpointer unused)
{
  g_thread_join (g_thread_new ("renamer", rename_on_thread, NULL));
  return G_SOURCE_REMOVE;
}

static void
play_thread (void)
{
  run_loop (start_thread);
}

static gboolean
exit_in_stall (gpointer unused)
{
  g_usleep (1200000);
  exit (0);
}

static gboolean
queue_hang (gpointer unused)
{
  g_idle_add (exit_in_stall, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_hang (void)
{
  run_loop (queue_hang);
}

static _Atomic gboolean is_over;

static gpointer
churn (gpointer unused)
{
  while (!is_over)
    g_source_unref (g_idle_source_new ());
  return NULL;
}

/* Each child makes a source while threads of its parent were in the middle of making theirs. */
static gboolean
fork_often (gpointer unused)
{
  GThread *threads[] = { g_thread_new (NULL, churn, NULL), g_thread_new (NULL, churn, NULL) };

  for (int i = 0, status; i < 50; i++)
    {
      pid_t child = fork ();

      if (child == 0)
        {
          alarm (20);
          g_source_unref (g_idle_source_new ());
          _exit (0);
        }
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, 0);
    }
  is_over = TRUE;
  g_thread_join (threads[0]);
  g_thread_join (threads[1]);
  on_tag_renamed ();
  return G_SOURCE_REMOVE;
}

static void
play_fork (void)
{
  run_loop (fork_often);
}

/* Without PIE, this makes the program's own stubs stand for these functions in every library. */
static void
play_addresses (void)
{
  void *(*volatile allocate) (size_t, size_t) = calloc;
  void (*volatile release) (void *) = free;
  GSource *(*volatile create) (GSourceFuncs *, guint) = g_source_new;

  Dl_info info;

  g_assert_true (dladdr (dlsym (RTLD_NEXT, "malloc_usable_size"), &info));
  g_print ("allocator %s\n", info.dli_fname);
  g_free (allocate (1, 200));
  release (g_malloc0 (200));
  g_source_unref (create (&g_idle_funcs, 200));
  play_chain ();
}

#ifdef LINKED
static GSource *late;

static void
make_late_source (void)
{
  late = g_idle_source_new ();
  g_source_set_callback (late, rebuild_index, GSIZE_TO_POINTER (150), NULL);
}

/* More sources than are remembered, and more markers than the ring holds. */
static gboolean
flood (gpointer unused)
{
  make_late_source ();
  for (int i = 0; i < 400000; i++)
    {
      gprof_mark ("Test", "Filler");
      if (i % 20 == 0)
        g_source_unref (g_idle_source_new ());
    }
  g_source_attach (late, NULL);
  return G_SOURCE_REMOVE;
}

static void
play_recycled (void)
{
  run_loop (flood);
}

static gboolean
queue_while_stopped (gpointer unused)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();

  g_source_unref (g_idle_source_new ());
  g_assert_true (gprof_profiler_stop (profiler, NULL));
  g_timeout_add (30, rebuild_index, GSIZE_TO_POINTER (150));
  g_assert_true (gprof_profiler_start (profiler, NULL));
  return G_SOURCE_REMOVE;
}

static void
play_unknown (void)
{
  run_loop (queue_while_stopped);
}
#endif

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "two-places", play_two_places },
    { "chain", play_chain },
    { "requeue", play_requeue },
    { "thread", play_thread },
    { "hang", play_hang },
    { "fork", play_fork },
    { "addresses", play_addresses },
#ifdef LINKED
    { "recycled", play_recycled },
    { "unknown", play_unknown },
#endif
    { NULL },
  };

  return play_scene (scenes, argv[1]);
}
