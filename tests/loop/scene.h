#pragma once

/* A program of scenes runs the one that its argument names. With LINKED it attaches the profiler; without, it
 * knows nothing of it. */

#include <glib.h>
#include <stdio.h>

#ifdef LINKED
#include <gprof.h>
#endif

#include "tests/support/work.h"

typedef struct
{
  double wall;
  double cpu;
  double runnable;
} Clocks;

static inline char *
read_thread_file (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  char *text;

  return g_file_get_contents (path, &text, NULL, NULL) ? text : NULL;
}

static inline double
read_runnable_ms (const char *folder)
{
  g_autofree char *text = read_thread_file (folder, "schedstat");

  return text != NULL ? g_ascii_strtod (strchr (text, ' '), NULL) / 1e6 : 0;
}

static inline Clocks
read_clocks (void)
{
  double runnable = read_runnable_ms ("/proc/thread-self");

  return (Clocks){ work_clock_ms (CLOCK_MONOTONIC), work_cpu_ms (), runnable };
}

static inline void
print_watcher_clocks (void)
{
  g_autoptr (GDir) threads = g_dir_open ("/proc/self/task", 0, NULL);

  for (const char *tid; threads != NULL && (tid = g_dir_read_name (threads)) != NULL;)
    {
      g_autofree char *folder = g_build_filename ("/proc/self/task", tid, NULL);
      g_autofree char *name = read_thread_file (folder, "comm");

      if (g_strcmp0 (name, "gprof-watcher\n") == 0)
        g_print ("clocks watcher 0 0 %f\n", read_runnable_ms (folder));
    }
}

/* GLib's own reads the disk the first time, for its character sets, and that would lengthen a stall. */
static inline void
print_bytes (const char *text)
{
  fputs (text, stdout);
  fflush (stdout);
}

/* Prints what the thread's own clocks say of the time since START. */
static inline void
print_clocks (const char *name, Clocks start)
{
  Clocks end = read_clocks ();

  g_print ("clocks %s %f %f %f\n", name, end.wall - start.wall, end.cpu - start.cpu,
           end.runnable - start.runnable);
}

#define TIMED(statement)                                                                                     \
  G_STMT_START                                                                                               \
  {                                                                                                          \
    Clocks start = read_clocks ();                                                                           \
    statement;                                                                                               \
    print_clocks (__func__, start);                                                                          \
  }                                                                                                          \
  G_STMT_END

typedef struct
{
  const char *name;
  void (*play) (void);
} Scene;

static inline int
play_scene (const Scene *scenes, const char *name)
{
  g_set_print_handler (print_bytes);
#ifdef LINKED
  gprof_attach (NULL);
#endif
  while (scenes->name != NULL && g_strcmp0 (scenes->name, name) != 0)
    scenes++;
  g_assert_nonnull (scenes->name);
  scenes->play ();
  print_watcher_clocks ();
  /* For the time on and waiting for a CPU since the program began. */
  print_clocks (__func__, (Clocks){ 0 });
  return 0;
}
