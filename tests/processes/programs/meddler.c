/* Does, on being loaded, what a GIO module or a library behind an exporter may do to its process. */

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <unistd.h>

static gpointer
take_any_signal (gpointer unused)
{
  for (;;)
    pause ();
  return NULL;
}

static void
handle (int number)
{
}

__attribute__ ((constructor)) static void
meddle (void)
{
  sigset_t mask;

  g_setenv ("MEDDLED", "yes", TRUE);
  g_assert_cmpint (open ("/dev/null", O_RDONLY), >=, 0);
  signal (SIGPIPE, SIG_IGN);
  signal (SIGCHLD, SIG_IGN);
  signal (SIGTTOU, handle);
  g_thread_unref (g_thread_new ("meddler", take_any_signal, NULL));

  sigemptyset (&mask);
  sigaddset (&mask, SIGWINCH);
  sigaddset (&mask, SIGTERM);
  pthread_sigmask (SIG_BLOCK, &mask, NULL);
}
