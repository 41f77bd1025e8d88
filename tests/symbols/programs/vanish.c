/* vanish HOW [PROFILE]: spends time in a function of ./plugin.so, which it makes hard to find, and in one of
 * its own. With PROFILE it captures itself. Built with -DPLUGIN, this is that library. */

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

static inline __attribute__ ((always_inline)) void
spin (void)
{
  for (clock_t end = clock () + CLOCKS_PER_SEC / 5; clock () < end;)
    for (volatile int i = 0; i < 100000; i++)
      ;
}

#ifdef PLUGIN

static __attribute__ ((noinline)) void
in_plugin (void)
{
  spin ();
}

int
run_plugin (void)
{
  in_plugin ();
  return 0;
}

#else

#include <gprof.h>

static __attribute__ ((noinline)) void
in_program (void)
{
  spin ();
}

static void
on_gathered (GObject *profiler, GAsyncResult *result, gpointer data)
{
  *(GAsyncResult **) data = g_object_ref (result);
}

static gboolean
capture (const char *path)
{
  GAsyncResult *result = NULL;

  gprof_gather_async (gprof_profiler_get_default (), "gecko", g_file_new_for_path (path), NULL, NULL,
                      on_gathered, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);
  return gprof_gather_finish (gprof_profiler_get_default (), result, NULL);
}

int
main (int argc, char **argv)
{
  const char *how = argv[1];
  char path[64] = "./plugin.so";
  int fd = -1;

  if (strstr (how, "memfd") != NULL)
    {
      fd = memfd_create ("plugin", 0);
      sendfile (fd, open (path, O_RDONLY), NULL, 1 << 20);
      snprintf (path, sizeof path, "/proc/self/fd/%d", fd);
    }

  int (*run_plugin) (void) = (int (*) (void)) dlsym (dlopen (path, RTLD_NOW), "run_plugin");
  if (strstr (how, "close") != NULL)
    close (fd);
  if (strstr (how, "memfd") != NULL || strcmp (how, "delete") == 0)
    unlink ("plugin.so");
  if (strcmp (how, "delete") == 0)
    unlink (argv[0]);
  if (strcmp (how, "chdir") == 0 && chdir ("/") != 0)
    return 1;
  if (argc > 2 && !gprof_profiler_start (gprof_profiler_get_default (), NULL))
    return 1;

  run_plugin ();
  in_program ();
  if (strcmp (how, "move") == 0)
    rename ("plugin.so", "moved.so");
  if (strcmp (how, "delete-at-exit") == 0)
    unlink ("plugin.so");
  return argc > 2 && !capture (argv[2]);
}

#endif
