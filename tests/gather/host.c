/* A program to be profiled. Its arguments, and then the lines on its standard input, are commands; it answers
 * each line with “ok”, and reports ::captured. */

#include <errno.h>
#include <glib-unix.h>
#include <gprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "gather/app/gprof-attach-private.h"
#include "tests/support/work.h"

static GApplication *app;
static volatile sig_atomic_t has_had_sigchld;

static void
note_sigchld (int number)
{
  has_had_sigchld = TRUE;
}

static WORK_FUNCTION void
spin_in_command (gint64 milliseconds)
{
  work_burn_ms (milliseconds);
}

/* By the wall clock, as a capture waits only so long for metadata. */
static WORK_FUNCTION void
spin_in_metadata (gint64 milliseconds)
{
  for (gint64 end = g_get_monotonic_time () + milliseconds * 1000; g_get_monotonic_time () < end;)
    for (guint i = 0; i < 10000; i++)
      __asm__ volatile("");
}

static void
add_metadata (GprofProfiler *profiler)
{
  spin_in_metadata (100);
  gprof_profiler_set_metadata (profiler, "document", "letter.txt");
}

static void
report_capture (GprofProfiler *profiler, const char *path, const char *reason)
{
  printf ("captured %s %s\n", reason, path);
}

static void
obey (const char *command)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  const char *argument = strchr (command, '=') != NULL ? strchr (command, '=') + 1 : "";

  if (g_str_has_prefix (command, "app="))
    app = g_application_new (argument, G_APPLICATION_DEFAULT_FLAGS);
  else if (g_str_equal (command, "register"))
    g_assert_true (g_application_register (app, NULL, NULL));
  else if (g_str_equal (command, "drop-app"))
    g_clear_object (&app);
  else if (g_str_equal (command, "attach"))
    gprof_attach (app);
  else if (g_str_equal (command, "attach-as-guest"))
    gprof_private_attach_guest (FALSE);
  else if (g_str_equal (command, "start"))
    g_assert_true (gprof_profiler_start (profiler, NULL));
  else if (g_str_equal (command, "slow-metadata"))
    g_signal_connect (profiler, "collect-metadata", G_CALLBACK (add_metadata), NULL);
  else if (g_str_equal (command, "reveal"))
    g_action_group_change_action_state (G_ACTION_GROUP (app), "gprof-redact", g_variant_new_boolean (FALSE));
  else if (g_str_has_prefix (command, "save="))
    {
      g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), argument);

      gprof_gather_async (profiler, NULL, file, NULL, NULL, NULL, NULL);
    }
  else if (g_str_equal (command, "redact-stalls"))
    g_object_set (profiler, "stall-redact", TRUE, NULL);
  else if (g_str_equal (command, "adopt-orphans"))
    g_assert_no_errno (prctl (PR_SET_CHILD_SUBREAPER, 1));
  else if (g_str_equal (command, "watch-children"))
    signal (SIGCHLD, note_sigchld);
  else if (g_str_equal (command, "expect-no-child"))
    g_assert_true (!has_had_sigchld && waitpid (-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
  else if (g_str_has_prefix (command, "spin="))
    spin_in_command (g_ascii_strtoll (argument, NULL, 10));
  else if (g_str_has_prefix (command, "mark="))
    for (gint64 i = g_ascii_strtoll (argument, NULL, 10); i > 0; i--)
      gprof_mark ("test", "filler");
  else if (g_str_equal (command, "hang"))
    {
      spin_in_command (100);
      puts ("ok");
      spin_in_command (G_MAXINT32);
    }
  else if (!g_str_equal (command, "ping"))
    g_error ("Unknown command %s", command);
}

static gboolean
read_command (int fd, GIOCondition condition, gpointer unused)
{
  char line[256];

  if (fgets (line, sizeof line, stdin) == NULL)
    exit (0);
  obey (g_strchomp (line));
  puts ("ok");
  return G_SOURCE_CONTINUE;
}

int
main (int argc, char **argv)
{
  setvbuf (stdin, NULL, _IONBF, 0);
  setvbuf (stdout, NULL, _IOLBF, 0);
  g_signal_connect (gprof_profiler_get_default (), "captured", G_CALLBACK (report_capture), NULL);
  for (int i = 1; i < argc; i++)
    obey (argv[i]);

  g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, read_command, NULL);
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
