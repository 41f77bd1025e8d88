/* The thread that runs captures in turn, with a GMainContext of its own. */

#include "gprof-worker-private.h"

#include <pthread.h>

#include "gather/profile/gprof-array-private.h"
#include "gprof-thread-private.h"

/* The address space that glibc maps at a new thread's first malloc. It then returns half. */
#define ARENA_SIZE (128 << 20)

static GMutex lock;
static GQueue jobs = G_QUEUE_INIT;
static gboolean is_running;

static GprofJob *
take_job (GList *link)
{
  if (link == NULL)
    return NULL;

  GprofJob *job = link->data;
  g_queue_delete_link (&jobs, link);
  /* g_cancellable_disconnect() would wait for the handler, which may be our caller. */
  g_clear_signal_handler (&job->cancelled_handler, job->cancellable);
  return job;
}

static GprofJob *
take_cancelled_job (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GList *link = jobs.head;

  while (link != NULL && !g_cancellable_is_cancelled (((GprofJob *) link->data)->cancellable))
    link = link->next;
  return take_job (link);
}

static void
abandon_cancelled_jobs (void)
{
  for (GprofJob *job; (job = take_cancelled_job ()) != NULL;)
    {
      g_autoptr (GError) reason = NULL;

      g_cancellable_set_error_if_cancelled (job->cancellable, &reason);
      job->abandon (job, reason);
    }
}

static GprofJob *
take_next_job_or_retire (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  is_running = jobs.head != NULL;
  return take_job (jobs.head);
}

static gpointer
work (gpointer unused)
{
  g_autoptr (GMainContext) context = g_main_context_new ();

  g_main_context_push_thread_default (context);
  for (GprofJob *job; (job = take_next_job_or_retire ()) != NULL;)
    {
      job->run (job);
      g_main_context_iteration (context, FALSE);
    }
  g_main_context_pop_thread_default (context);
  return NULL;
}

gboolean
gprof_worker_check_memory (GError **error)
{
  pthread_attr_t defaults;
  gsize stack_size = 0;

  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (&defaults, &stack_size);
  pthread_attr_destroy (&defaults);
  return gprof_check_memory (stack_size + ARENA_SIZE, error);
}

static gboolean
enqueue (GprofJob *job, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!is_running &&
      !(gprof_worker_check_memory (error) && gprof_thread_spawn ("gprof-gather", work, NULL, error)))
    return FALSE;
  is_running = TRUE;
  if (job->cancellable != NULL)
    job->cancelled_handler = g_signal_connect (job->cancellable, "cancelled", abandon_cancelled_jobs, NULL);
  g_queue_push_tail (&jobs, job);
  return TRUE;
}

void
gprof_worker_push (GprofJob *job)
{
  g_autoptr (GError) error = NULL;

  if (enqueue (job, &error))
    abandon_cancelled_jobs ();
  else
    job->abandon (job, error);
}
