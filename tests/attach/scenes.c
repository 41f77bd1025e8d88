/* Programs to attach to. They have nothing of libgprof, and print a line once they are in their scene. */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../support/work.h"

#ifdef WITH_GTK
#include <gtk/gtk.h>
#endif

static char **arguments;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static GMutex glib_first, glib_second;
static pthread_barrier_t barrier;
static atomic_int n_signals, is_to_end;

static void
say_ready (void)
{
  puts ("ready");
  fflush (stdout);
}

/* By a count, and not a clock, whose system call would attract the samples. */
static inline __attribute__ ((always_inline)) void
spin (int count)
{
  for (int i = 0; i < count; i++)
    __asm__ volatile("");
}

static WORK_FUNCTION gpointer
vacuum_db (gpointer is_glib)
{
  is_glib ? g_mutex_lock (&glib_second) : (void) pthread_mutex_lock (&second);
  pthread_barrier_wait (&barrier);
  is_glib ? g_mutex_lock (&glib_first) : (void) pthread_mutex_lock (&first);
  return NULL;
}

static WORK_FUNCTION gboolean
on_save (gpointer unused)
{
  gboolean is_glib = arguments[0] != NULL;

  pthread_barrier_init (&barrier, NULL, 2);
  is_glib ? g_mutex_lock (&glib_first) : (void) pthread_mutex_lock (&first);
  g_thread_new ("db", vacuum_db, GINT_TO_POINTER (is_glib));
  pthread_barrier_wait (&barrier);
  say_ready ();
  is_glib ? g_mutex_lock (&glib_second) : (void) pthread_mutex_lock (&second);
  return G_SOURCE_REMOVE;
}

#define PART(name)                                                                                           \
  static WORK_FUNCTION void name (int share) { work_burn_ms (share * 0.113); }
PART (sixty)
PART (thirty)
PART (ten)

static WORK_FUNCTION gboolean
on_search (gpointer unused)
{
  say_ready ();
  while (!is_to_end)
    {
      sixty (60);
      thirty (30);
      ten (10);
    }
  return G_SOURCE_REMOVE;
}

/* It has a frame pointer, which nothing that it calls saves. */
static WORK_FUNCTION void
read_settings (int fd, gsize size)
{
  char *buffer = g_alloca (size);

  say_ready ();
  g_assert_cmpint (read (fd, buffer, size), >=, 0);
}

static WORK_FUNCTION gboolean
on_open (gpointer unused)
{
  read_settings (open (arguments[0], O_RDWR), strlen (arguments[0]));
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
on_export (gpointer unused)
{
  pid_t child = fork ();

  if (child == 0)
    {
      prctl (PR_SET_PDEATHSIG, SIGKILL);
      execlp ("sh", "sh", "-c", "echo ready; exec sleep 1000", NULL);
    }
  waitpid (child, NULL, 0);
  return G_SOURCE_REMOVE;
}

static gboolean
never (gpointer unused)
{
  return G_SOURCE_CONTINUE;
}

/* As a modal dialog does, or with a context of its own as a synchronous call does. */
static WORK_FUNCTION gboolean
on_nested (gpointer unused)
{
  say_ready ();
  g_main_loop_run (g_main_loop_new (arguments[0] != NULL ? g_main_context_new () : NULL, FALSE));
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gboolean
small_step (gpointer unused)
{
  spin (1000000);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_busy (gpointer unused)
{
  g_idle_add (small_step, NULL);
  say_ready ();
  return G_SOURCE_REMOVE;
}

/* Prints how long it took. */
static WORK_FUNCTION gboolean
hiccup (gpointer unused)
{
  double start = work_clock_ms (CLOCK_MONOTONIC);

  work_burn_ms (100);
  g_usleep (100000);
  printf ("%f\n", work_clock_ms (CLOCK_MONOTONIC) - start);
  fflush (stdout);
  return G_SOURCE_REMOVE;
}

static gboolean
on_line (GIOChannel *channel, GIOCondition condition, gpointer unused)
{
  if (getchar () == EOF)
    exit (7);
  g_idle_add (hiccup, NULL);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_listen (gpointer unused)
{
  setvbuf (stdin, NULL, _IONBF, 0);
  g_io_add_watch (g_io_channel_unix_new (STDIN_FILENO), G_IO_IN | G_IO_HUP, on_line, NULL);
  say_ready ();
  return G_SOURCE_REMOVE;
}

static void
count_signal (int number)
{
  n_signals++;
}

static gpointer
send_signals (gpointer thread)
{
  int n_sent = 0;

  for (; !is_to_end; g_usleep (20))
    n_sent += pthread_kill (*(pthread_t *) thread, SIGRTMIN) == 0;
  return GINT_TO_POINTER (n_sent);
}

/* Real-time signals are queued, so each one that is sent must arrive. Prints both counts. */
static void
take_signals (void)
{
  pthread_t self = pthread_self ();

  signal (SIGRTMIN, count_signal);

  GThread *sender = g_thread_new ("sender", send_signals, &self);
  say_ready ();
  while (!is_to_end)
    pthread_kill (self, SIGRTMIN), n_signals--;
  int n_sent = GPOINTER_TO_INT (g_thread_join (sender));
  printf ("%d %d\n", n_sent, n_signals);
}

/* Each wait is entered from work, so that a stop may meet its beginning. Prints how many there were, and how
 * many failed or ended early. */
static void
sleep_often (void)
{
  int epoll = epoll_create1 (0), n_waits = 0, n_cut = 0;
  const struct timespec length = { 0, 100000 };
  sigset_t signals;

  sigemptyset (&signals);
  sigaddset (&signals, SIGUSR2);
  sigprocmask (SIG_BLOCK, &signals, NULL);
  for (say_ready (); !is_to_end; n_waits++)
    {
      spin (100000);

      double start = work_clock_ms (CLOCK_MONOTONIC);
      gboolean has_waited = n_waits % 5 == 0   ? nanosleep (&length, NULL) == 0
                            : n_waits % 5 == 1 ? ppoll (NULL, 0, &length, NULL) == 0
                            : n_waits % 5 == 2
                                ? epoll_wait (epoll, &(struct epoll_event){ 0 }, 1, 1) == 0
                                : sigtimedwait (&signals, NULL, &length) < 0 && errno == EAGAIN;
      /* The signal that ends the scene does cut one short. */
      n_cut += !is_to_end && (!has_waited || work_clock_ms (CLOCK_MONOTONIC) - start < 0.1);
    }
  printf ("%d %d\n", n_waits, n_cut);
}

static long
count_sleeps (void)
{
  struct rusage usage;

  getrusage (RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

/* Prints the milliseconds of each pause in which it was stopped, and not just preempted. */
static WORK_FUNCTION gboolean
on_pauses (gpointer unused)
{
  g_autoptr (GString) lines = g_string_new (NULL);

  say_ready ();

  long n_sleeps = count_sleeps ();
  for (double last = work_clock_ms (CLOCK_MONOTONIC); !is_to_end;)
    {
      double now = work_clock_ms (CLOCK_MONOTONIC);
      long count = now - last > 0.005 ? count_sleeps () : n_sleeps;

      if (count != n_sleeps)
        g_string_append_printf (lines, "%f\n", now - last);
      n_sleeps = count;
      last = now;
    }
  fputs (lines->str, stdout);
  return G_SOURCE_REMOVE;
}

static WORK_FUNCTION gpointer
live_briefly (gpointer milliseconds)
{
  work_burn_ms (GPOINTER_TO_INT (milliseconds) + 0.3);
  return NULL;
}

/* Begins at a line of input, and prints the CPU time that it took before it waits for another. */
static void
churn (void)
{
  say_ready ();
  getchar ();

  double start = work_clock_ms (CLOCK_PROCESS_CPUTIME_ID);
  for (int i = 0; i < 400; i++)
    g_thread_join (g_thread_new ("brief", live_briefly, GINT_TO_POINTER (i % 50 == 0 ? 30 : 0)));
  printf ("%f\n", work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - start);
  fflush (stdout);
  getchar ();
}

static gpointer
spin_and_exit (gpointer unused)
{
  on_search (NULL);
  exit (0);
}

static void
leave_first (void)
{
  g_thread_new ("heir", spin_and_exit, NULL);
  pthread_exit (NULL);
}

static void
run_later (void)
{
  say_ready ();
  getchar ();
  execv (arguments[0], arguments);
}

/* At each line of input, runs the next library's only function, and then unloads it. */
static void
load_plugins (void)
{
  for (say_ready (); *arguments != NULL && getchar () != EOF; arguments++)
    {
      void *plugin = dlopen (*arguments, RTLD_NOW);

      ((void (*) (void)) dlsym (plugin, "run")) ();
      dlclose (plugin);
    }
}

static void
guard_secrets (void)
{
  prctl (PR_SET_DUMPABLE, 0);
  say_ready ();
  pause ();
}

static void
end (int number)
{
  is_to_end = TRUE;
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    GSourceFunc callback;
    void (*run) (void);
  } scenes[] = {
    { "deadlock", on_save },
    { "spin", on_search },
    { "read", on_open },
    { "child", on_export },
    { "nested", on_nested },
    { "busy", on_busy },
    { "listen", on_listen },
    { "pauses", on_pauses },
    { "signals", NULL, take_signals },
    { "sleeps", NULL, sleep_often },
    { "churn", NULL, churn },
    { "leave", NULL, leave_first },
    { "exec", NULL, run_later },
    { "plugins", NULL, load_plugins },
    { "secret", NULL, guard_secrets },
  };
  gsize i = 0;

  while (!g_str_equal (scenes[i].name, argv[1]))
    i++;
  arguments = argv + 2;
  /* Where Yama is in force, as gprofctl is not our parent. */
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  signal (SIGUSR1, end);
  if (scenes[i].run != NULL)
    {
      scenes[i].run ();
      return 0;
    }

#ifdef WITH_GTK
  gtk_init ();
  gtk_window_present (GTK_WINDOW (gtk_window_new ()));
#endif
  if (g_getenv ("NO_TIMEOUT") == NULL)
    g_timeout_add_seconds (1000, never, NULL);
  g_source_set_name_by_id (g_idle_add (scenes[i].callback, NULL), "the scene");
  while (!is_to_end)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
