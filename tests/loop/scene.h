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

static inline Clocks
read_clocks (void)
{
  g_autofree char *text = NULL;
  const char *delay =
      g_file_get_contents ("/proc/thread-self/schedstat", &text, NULL, NULL) ? strchr (text, ' ') : "0";

  return (Clocks){ work_clock_ms (CLOCK_MONOTONIC), work_cpu_ms (), g_ascii_strtod (delay, NULL) / 1e6 };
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
#ifdef LINKED
  gprof_attach (NULL);
#endif
  while (scenes->name != NULL && g_strcmp0 (scenes->name, name) != 0)
    scenes++;
  g_assert_nonnull (scenes->name);
  scenes->play ();
  /* For the time on and waiting for a CPU since the program began. */
  print_clocks (__func__, (Clocks){ 0 });
  return 0;
}
