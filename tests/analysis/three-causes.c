/* Stalls for three causes, two, three and four times. It is built in several ways, whose stalls must have the
 * same signatures. */

#include <glib.h>
#include <time.h>

#define STALL_MS 250

static GMainLoop *loop;
static GMutex mutex;
static GAsyncQueue *requests, *replies;

static void schedule_next (void);

static gint64
get_cpu_milliseconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#ifdef EDITED
#line 500 "moved/elsewhere.c"
G_GNUC_NO_INLINE static void
log_progress (const char *step)
{
  g_debug ("%s", step);
}
#else
#define log_progress(step)
#endif

static void
compute (int milliseconds)
{
  for (gint64 end = get_cpu_milliseconds () + milliseconds; get_cpu_milliseconds () < end;)
    for (volatile int i = 0; i < 100000; i++)
      ;
}

static gboolean
make_thumbnails (gpointer unused)
{
  log_progress ("thumbnails");
  compute (STALL_MS);
  schedule_next ();
  return G_SOURCE_REMOVE;
}

static gboolean
retry_later (gpointer unused)
{
  g_usleep (STALL_MS * 1000);
  log_progress ("retry");
  schedule_next ();
  return G_SOURCE_REMOVE;
}

static gpointer
hold_mutex (gpointer unused)
{
  while (g_async_queue_pop (requests) != NULL)
    {
      g_mutex_lock (&mutex);
      g_async_queue_push (replies, &mutex);
      g_usleep (2 * STALL_MS * 1000);
      g_mutex_unlock (&mutex);
    }
  return NULL;
}

static gboolean
look_up (gpointer unused)
{
  g_async_queue_push (requests, &mutex);
  g_async_queue_pop (replies);
  g_mutex_lock (&mutex);
  g_mutex_unlock (&mutex);
  schedule_next ();
  return G_SOURCE_REMOVE;
}

static void
schedule_next (void)
{
  static const GSourceFunc steps[] = { retry_later, make_thumbnails, look_up,
                                       retry_later, make_thumbnails, retry_later,
                                       look_up,     make_thumbnails, retry_later };
  static guint next;

  if (next < G_N_ELEMENTS (steps))
    g_timeout_add (30, steps[next++], NULL);
  else
    g_timeout_add_once (30, (GSourceOnceFunc) g_main_loop_quit, loop);
}

int
main (void)
{
  loop = g_main_loop_new (NULL, FALSE);
  requests = g_async_queue_new ();
  replies = g_async_queue_new ();
  g_thread_unref (g_thread_new ("holder", hold_mutex, NULL));
  schedule_next ();
  g_main_loop_run (loop);
  return 0;
}
