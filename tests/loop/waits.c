#include <errno.h>
#include <glib-object.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scene.h"

static int ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic gboolean is_done;

/* None of these retries, so a signal would fail the program. */
static WORK_FUNCTION void
wait_in_sleep (void)
{
  TIMED (g_assert_cmpint (usleep (300000), ==, 0));
}

static WORK_FUNCTION void
wait_in_poll (void)
{
  TIMED (g_assert_cmpint (poll (NULL, 0, 200), ==, 0));
}

static WORK_FUNCTION void
wait_in_read (void)
{
  char byte;

  TIMED (g_assert_cmpint (read (ends[0], &byte, 1), ==, 1));
}

static WORK_FUNCTION void
wait_in_lock (void)
{
  TIMED (pthread_mutex_lock (&mutex));
}

static WORK_FUNCTION void
compute (void)
{
  TIMED (work_burn_ms (200));
}

static gpointer
release_slowly (gpointer unused)
{
  pthread_mutex_lock (&mutex);
  g_usleep (250000);
  g_assert_cmpint (write (ends[1], "", 1), ==, 1);
  g_usleep (250000);
  pthread_mutex_unlock (&mutex);
  return NULL;
}

static WORK_FUNCTION void
play_kinds (void)
{
  g_assert_cmpint (pipe (ends), ==, 0);
  compute ();
  wait_in_sleep ();
  wait_in_poll ();
  g_thread_unref (g_thread_new ("helper", release_slowly, NULL));
  wait_in_read ();
  wait_in_lock ();
}

static gpointer stale_return;

static WORK_FUNCTION void
note_return (void)
{
  stale_return = __builtin_return_address (0);
}

static WORK_FUNCTION void
return_long_ago (void)
{
  note_return ();
  g_assert_nonnull (stale_return);
}

/* The array's variable length gives the function a frame pointer. It is full of pointers to data that follows
 * what reads as a call on x86-64 and on aarch64, and holds the return address of a call that is over. */
static WORK_FUNCTION void
wait_among_decoys (void)
{
  static guint32 data[] = { 0xe8000000, 0x94000000, 0 };
  volatile int n_decoys = 64;
  volatile gpointer *decoys = g_newa (gpointer, n_decoys);

  for (int i = 0; i < n_decoys; i++)
    decoys[i] = &data[2];
  return_long_ago ();
  decoys[31] = stale_return;
  /* Two such records in a row, which lead past our own to the text at the top of the stack. */
  decoys[40] = (gpointer) &decoys[44];
  decoys[44] = (gpointer) (((guintptr) program_invocation_name + 15) & -16);
  decoys[41] = decoys[45] = stale_return;
  g_assert_cmpint (usleep (300000), ==, 0);
  g_assert_true (decoys[0] == &data[2]);
}

/* Makes the call itself, so that no frame between it and libffi has saved the frame pointer. */
static WORK_FUNCTION void
wait_under_libffi (void)
{
  g_assert_cmpint (syscall (SYS_nanosleep, &(struct timespec){ 0, 150000000 }, NULL), ==, 0);
}

/* The generic marshaller calls through libffi. On x86-64 the last two calls have arguments on the stack. */
static WORK_FUNCTION void
play_libffi (void)
{
  g_autoptr (GClosure) closure = g_closure_ref (g_cclosure_new (wait_under_libffi, NULL, NULL));
  GValue values[7] = { 0 };

  g_closure_sink (closure);
  g_closure_set_marshal (closure, g_cclosure_marshal_generic);
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    g_value_init (&values[i], G_TYPE_POINTER);
  for (guint n_values = 5; n_values <= G_N_ELEMENTS (values); n_values++)
    g_closure_invoke (closure, NULL, n_values, values, NULL);
}

static WORK_FUNCTION void
nap (void)
{
  usleep (2000);
}

static WORK_FUNCTION void
play_naps (void)
{
  TIMED (for (int i = 0; i < 300; i++) {
    work_burn_ms (0.5);
    nap ();
  });
}

static gpointer
compete (gpointer unused)
{
  while (!is_done)
    ;
  return NULL;
}

static WORK_FUNCTION void
play_crowded (void)
{
  cpu_set_t one;

  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  g_assert_cmpint (sched_setaffinity (0, sizeof one, &one), ==, 0);

  GThread *rival = g_thread_new ("rival", compete, NULL);
  TIMED (work_burn_ms (200));
  is_done = TRUE;
  g_thread_join (rival);
}

static WORK_FUNCTION void
fidget_in_sleep (void)
{
  TIMED (for (double end = work_clock_ms (CLOCK_MONOTONIC) + 2000;
              work_clock_ms (CLOCK_MONOTONIC) < end;) { usleep (20000); });
}

static WORK_FUNCTION void
fidget_in_poll (void)
{
  TIMED (for (double end = work_clock_ms (CLOCK_MONOTONIC) + 2000;
              work_clock_ms (CLOCK_MONOTONIC) < end;) { poll (NULL, 0, 20); });
}

static gpointer
fidget (gpointer unused)
{
  /* Meanwhile the watcher finds us, and spends what it has saved. */
  for (int i = 0; i < 50; i++)
    g_usleep (20000);

  fidget_in_sleep ();
  fidget_in_poll ();
  /* What follows the last inspection of a thread may be missing. */
  g_usleep (300000);
  return NULL;
}

/* More movement than the watcher can afford to follow. */
static void
play_many_threads (void)
{
  GThread *threads[64];

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("fidget", fidget, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

static WORK_FUNCTION gpointer
wait_for_ever (gpointer unused)
{
  for (;;)
    pause ();
  return NULL;
}

static WORK_FUNCTION void
recurse (int depth)
{
  if (depth > 0)
    recurse (depth - 1);
  else
    work_burn_ms (0.2);
}

/* Ever-changing deep stacks fill a ring quickly. */
static void
play_outlasting (void)
{
  g_thread_unref (g_thread_new ("sleeper", wait_for_ever, NULL));
  for (double end = work_cpu_ms () + 1000; work_cpu_ms () < end;)
    recurse (g_random_boolean () ? 0 : 1000);
}

int
main (int argc, char **argv)
{
  static const Scene scenes[] = {
    { "kinds", play_kinds },
    { "decoys", wait_among_decoys },
    { "libffi", play_libffi },
    { "naps", play_naps },
    { "crowded", play_crowded },
    { "outlasting", play_outlasting },
    { "many-threads", play_many_threads },
    { NULL },
  };

  return play_scene (scenes, argv[1]);
}
