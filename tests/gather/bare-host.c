/* What host.c would be without libgprof: an application on the bus that answers each line with “ok”. */

#include <gio/gio.h>
#include <glib-unix.h>
#include <stdio.h>
#include <stdlib.h>

static gboolean
answer (int fd, GIOCondition condition, gpointer unused)
{
  char line[256];

  if (fgets (line, sizeof line, stdin) == NULL)
    exit (0);
  puts ("ok");
  return G_SOURCE_CONTINUE;
}

int
main (void)
{
  g_autoptr (GApplication) app = g_application_new ("org.example.Bare", G_APPLICATION_DEFAULT_FLAGS);

  setvbuf (stdin, NULL, _IONBF, 0);
  setvbuf (stdout, NULL, _IOLBF, 0);
  g_assert_true (g_application_register (app, NULL, NULL));
  g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, answer, NULL);
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
