/* Waits for other threads. In each scene the thread “culprit” is to blame, in hold_for_long (), and
 * “bystander” is busy with a lock of its own. The main thread waits in a callback. */

#include <dlfcn.h>
#include <gio/gio.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

#define HOLD_MS 300

static GMainLoop *loop;
static sem_t is_held, is_awaited, has_timed_out;
static _Atomic gboolean is_done;

static GMutex mutex, other_mutex;
static GRecMutex rec_mutex;
static GRWLock rw_lock;
static GCond condition;
static pthread_mutex_t posix_mutex = PTHREAD_MUTEX_INITIALIZER;
static GAsyncQueue *queue;
static gboolean is_signalled;

static WORK_FUNCTION void
hold_for_long (void)
{
  sem_post (&is_held);
  sem_wait (&is_awaited);
  g_usleep (HOLD_MS * G_TIME_SPAN_MILLISECOND);
}

static WORK_FUNCTION gpointer
stand_by (gpointer unused)
{
  static GMutex own;
  static GCond own_condition;

  /* It has had the very locks, but earlier. */
  g_mutex_lock (&mutex);
  g_mutex_unlock (&mutex);
  pthread_mutex_lock (&posix_mutex);
  pthread_mutex_unlock (&posix_mutex);
  sem_post (&is_held);
  while (!is_done)
    {
      g_mutex_lock (&own);
      work_burn_ms (1);
      g_usleep (5000);
      g_cond_signal (&own_condition);
      g_mutex_unlock (&own);
    }
  return NULL;
}

static GThread *
start (const char *name, GThreadFunc function)
{
  GThread *thread = g_thread_new (name, function, NULL);

  sem_wait (&is_held);
  return thread;
}

/* Defines a callback wait_for_NAME (), which runs WAIT while the culprit is between TAKE and RELEASE. */
#define CASE(name, take, release, wait)                                                                      \
  static WORK_FUNCTION gpointer hold_##name (gpointer unused)                                                \
  {                                                                                                          \
    take;                                                                                                    \
    hold_for_long ();                                                                                        \
    release;                                                                                                 \
    return NULL;                                                                                             \
  }                                                                                                          \
  static WORK_FUNCTION gboolean wait_for_##name (gpointer unused)                                            \
  {                                                                                                          \
    GThread *culprit = start ("culprit", hold_##name);                                                       \
    sem_post (&is_awaited);                                                                                  \
    TIMED (wait);                                                                                            \
    g_clear_pointer (&culprit, g_thread_join);                                                               \
    return G_SOURCE_REMOVE;                                                                                  \
  }

static void
signal_condition (void)
{
  g_mutex_lock (&other_mutex);
  is_signalled = TRUE;
  g_cond_signal (&condition);
  g_mutex_unlock (&other_mutex);
}

static void
await_condition (void)
{
  g_mutex_lock (&other_mutex);
  while (!is_signalled)
    g_cond_wait (&condition, &other_mutex);
  g_mutex_unlock (&other_mutex);
}

static void
time_out (void)
{
  g_assert_null (g_async_queue_timeout_pop (queue, HOLD_MS * G_TIME_SPAN_MILLISECOND));
  sem_post (&has_timed_out);
}

static void
push_too_late (void)
{
  sem_wait (&has_timed_out);
  g_async_queue_push (queue, queue);
}

CASE (mutex, g_mutex_lock (&mutex), g_mutex_unlock (&mutex), (g_mutex_lock (&mutex), g_mutex_unlock (&mutex)))
CASE (rec_mutex, g_rec_mutex_lock (&rec_mutex), g_rec_mutex_unlock (&rec_mutex),
      (g_rec_mutex_lock (&rec_mutex), g_rec_mutex_unlock (&rec_mutex)))
CASE (posix_mutex, pthread_mutex_lock (&posix_mutex), pthread_mutex_unlock (&posix_mutex),
      (pthread_mutex_lock (&posix_mutex), pthread_mutex_unlock (&posix_mutex)))
CASE (reading, g_rw_lock_writer_lock (&rw_lock), g_rw_lock_writer_unlock (&rw_lock),
      (g_rw_lock_reader_lock (&rw_lock), g_rw_lock_reader_unlock (&rw_lock)))
CASE (writing, g_rw_lock_writer_lock (&rw_lock), g_rw_lock_writer_unlock (&rw_lock),
      (g_rw_lock_writer_lock (&rw_lock), g_rw_lock_writer_unlock (&rw_lock)))
CASE (readers, g_rw_lock_reader_lock (&rw_lock), g_rw_lock_reader_unlock (&rw_lock),
      (g_rw_lock_writer_lock (&rw_lock), g_rw_lock_writer_unlock (&rw_lock)))
CASE (condition, , signal_condition (), await_condition ())
CASE (queue, , g_async_queue_push (queue, queue), g_async_queue_pop (queue))
CASE (queue_lock, g_async_queue_lock (queue), g_async_queue_unlock (queue), g_async_queue_length (queue))
CASE (timeout, , push_too_late (), time_out ())
CASE (join, , , g_clear_pointer (&culprit, g_thread_join))

static WORK_FUNCTION void
run_task (GTask *task, gpointer object, gpointer data, GCancellable *cancellable)
{
  pthread_setname_np (pthread_self (), "culprit");
  sem_post (&is_awaited);
  hold_for_long ();
  sem_wait (&is_held);
  g_task_return_boolean (task, TRUE);
}

static WORK_FUNCTION gboolean
wait_for_task (gpointer unused)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, NULL, NULL);

  TIMED (g_task_run_in_thread_sync (task, run_task));
  return G_SOURCE_REMOVE;
}

/* It is before the main thread in the mutex's queue, so it is the one that wakes that. */
static WORK_FUNCTION gpointer
pass_through (gpointer unused)
{
  sem_post (&is_held);
  g_mutex_lock (&mutex);
  g_mutex_unlock (&mutex);
  return NULL;
}

static WORK_FUNCTION gboolean
wait_in_line (gpointer unused)
{
  GThread *culprit = start ("culprit", hold_mutex), *first = start ("first in line", pass_through);

  g_usleep (5000);
  sem_post (&is_awaited);
  TIMED (g_mutex_lock (&mutex));
  g_mutex_unlock (&mutex);
  g_thread_join (culprit);
  g_thread_join (first);
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gpointer
hold_and_wait (gpointer unused)
{
  g_mutex_lock (&mutex);
  sem_post (&is_held);
  pthread_mutex_lock (&posix_mutex);
  pthread_mutex_unlock (&posix_mutex);
  g_mutex_unlock (&mutex);
  return NULL;
}

static WORK_FUNCTION gboolean
wait_for_chain (gpointer unused)
{
  GThread *culprit = start ("culprit", hold_posix_mutex), *middle = start ("middle", hold_and_wait);

  sem_post (&is_awaited);
  TIMED (g_mutex_lock (&mutex));
  g_mutex_unlock (&mutex);
  g_thread_join (culprit);
  g_thread_join (middle);
  return G_SOURCE_REMOVE;
}

static const GSourceFunc *steps;

/* One to a turn, with a rest between. */
static gboolean
queue_step (gpointer unused)
{
  if (*steps == NULL)
    g_main_loop_quit (loop);
  else
    g_idle_add (*steps++, NULL);
  g_timeout_add_full (G_PRIORITY_LOW, 20, queue_step, NULL, NULL);
  return G_SOURCE_REMOVE;
}

static void
run (const GSourceFunc *all)
{
  GThread *bystander = start ("bystander", stand_by);

  steps = all;
  g_timeout_add (20, queue_step, NULL);
  g_main_loop_run (loop);
  is_done = TRUE;
  g_thread_join (bystander);
}

static void
play_locks (void)
{
  run ((GSourceFunc[]){ wait_for_mutex, wait_for_rec_mutex, wait_for_posix_mutex, wait_for_reading,
                        wait_for_writing, wait_for_readers, wait_for_condition, wait_for_queue,
                        wait_for_queue_lock, wait_for_timeout, wait_for_join, wait_for_task, wait_in_line,
                        wait_for_chain, NULL });
}

static WORK_FUNCTION gpointer
lock_backwards (gpointer unused)
{
  g_mutex_lock (&other_mutex);
  sem_post (&is_held);
  g_mutex_lock (&mutex);
  g_assert_not_reached ();
}

/* It lists the mutex as its own, though the condition has unlocked it. */
static WORK_FUNCTION gpointer
wait_innocently (gpointer unused)
{
  g_mutex_lock (&other_mutex);
  sem_post (&is_held);
  for (;;)
    g_cond_wait (&condition, &other_mutex);
  return NULL;
}

static gpointer
end_later (gpointer unused)
{
  g_usleep (500000);
  exit (0);
}

static WORK_FUNCTION gboolean
lock_forwards (gpointer unused)
{
  start ("bystander", wait_innocently);
  g_mutex_lock (&mutex);
  start ("culprit", lock_backwards);
  g_thread_new ("ender", end_later, NULL);
  g_mutex_lock (&other_mutex);
  g_assert_not_reached ();
}

static void
play_deadlock (void)
{
  run ((GSourceFunc[]){ lock_forwards, NULL });
}

static WORK_FUNCTION gpointer
hold_for_ever (gpointer unused)
{
  g_mutex_lock (&mutex);
  sem_post (&is_held);
  for (;;)
    work_burn_ms (10);
  return NULL;
}

static WORK_FUNCTION gboolean
wait_for_ever (gpointer unused)
{
  start ("culprit", hold_for_ever);
  g_thread_new ("ender", end_later, NULL);
  g_mutex_lock (&mutex);
  g_assert_not_reached ();
}

static void
play_for_ever (void)
{
  run ((GSourceFunc[]){ wait_for_ever, NULL });
}

static gpointer
load_plugins (gpointer unused)
{
  while (!is_done)
    {
      void *plugin = dlopen (g_getenv ("PLUGIN"), RTLD_NOW);
      void (*lock_and_unlock) (GMutex *) = dlsym (plugin, "lock_and_unlock");

      lock_and_unlock (&mutex);
      dlclose (plugin);
    }
  return NULL;
}

/* The child has only what is safe after a fork, and a mutex that no other thread uses. */
static gpointer
fork_children (gpointer unused)
{
  while (!is_done)
    {
      pid_t child = fork ();
      int status;

      if (child == 0)
        {
          g_mutex_lock (&other_mutex);
          g_cond_signal (&condition);
          g_mutex_unlock (&other_mutex);
          _exit (0);
        }
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, 0);
    }
  return NULL;
}

static gboolean
turn (gpointer unused)
{
  static int n_turns;

  g_mutex_lock (&mutex);
  g_mutex_unlock (&mutex);
  if (++n_turns == 400)
    g_main_loop_quit (loop);
  return G_SOURCE_CONTINUE;
}

static void
churn (GThreadFunc function)
{
  GThread *thread = g_thread_new ("churn", function, NULL);

  g_timeout_add (1, turn, NULL);
  g_main_loop_run (loop);
  is_done = TRUE;
  g_thread_join (thread);
}

static void
play_loading (void)
{
  churn (load_plugins);
}

static void
play_forking (void)
{
  churn (fork_children);
}

static void (*lock_in_plugin) (GMutex *);

static gboolean
load_plugin (gpointer unused)
{
  lock_in_plugin = dlsym (dlopen (g_getenv ("PLUGIN"), RTLD_LAZY), "lock");
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
lock_twice (gpointer unused)
{
  g_thread_new ("ender", end_later, NULL);
  lock_in_plugin (&mutex);
  g_mutex_lock (&mutex);
  g_assert_not_reached ();
}

static void
play_twice (void)
{
  run ((GSourceFunc[]){ load_plugin, lock_twice, NULL });
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "locks", play_locks },
    { "deadlock", play_deadlock },
    { "for-ever", play_for_ever },
    { "twice", play_twice },
    { "loading", play_loading },
    { "forking", play_forking },
    { NULL },
  };

#ifdef TAKES_ADDRESS
  void (*volatile unlock) (GMutex *) = g_mutex_unlock;
  g_mutex_lock (&mutex);
  unlock (&mutex);
#endif
  sem_init (&is_held, 0, 0);
  sem_init (&is_awaited, 0, 0);
  sem_init (&has_timed_out, 0, 0);
  loop = g_main_loop_new (NULL, FALSE);
  queue = g_async_queue_new ();
  return play_scene (scenes, argv[1]);
}
