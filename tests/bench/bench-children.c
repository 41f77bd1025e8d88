/* What recording costs for each short child: the CPU time of a tree of them, gprofctl's included, beside that
 * of the same tree alone. Its argument is gprofctl's path. */

#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define AIM_MS 5

typedef struct
{
  const char *way;
  gboolean is_recorded;
} Tree;

static char *gprofctl, *program;

static void
start_children (const char *way, int count)
{
  char *argv[] = { "/bin/true", NULL };
  pid_t pid;

  for (int i = 0; i < count; i++)
    {
      if (g_str_equal (way, "posix_spawn"))
        g_assert_cmpint (posix_spawn (&pid, argv[0], NULL, NULL, argv, environ), ==, 0);
      else if ((pid = fork ()) == 0)
        _exit (g_str_equal (way, "fork") ? 0 : execv (argv[0], argv));
      g_assert_cmpint (waitpid (pid, NULL, 0), >, 0);
    }
}

static double
read_children_ms (void)
{
  struct rusage usage;

  getrusage (RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

static double
run_tree (const Tree *tree, int count)
{
  g_autofree char *count_text = g_strdup_printf ("%d", count);
  char *argv[] = { gprofctl,     "record",           "-o",       "-", "--", program,
                   "--children", (char *) tree->way, count_text, NULL };
  double before = read_children_ms ();
  int status = -1;

  g_spawn_sync (NULL, tree->is_recorded ? argv : argv + 5, NULL,
                G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status,
                NULL);
  g_assert_cmpint (status, ==, 0);
  return read_children_ms () - before;
}

static double
measure (gpointer tree)
{
  int count = bench_quick ? 20 : 200;

  return (run_tree (tree, count) - run_tree (tree, 0)) / count;
}

int
main (int argc, char **argv)
{
  static const char *const ways[] = { "fork", "posix_spawn", "fork and exec" };

  if (argc == 4 && g_str_equal (argv[1], "--children"))
    {
      start_children (argv[2], strtol (argv[3], NULL, 10));
      return 0;
    }

  bench_init (&argc, argv, "CPU time for each child of gprofctl record");
  g_assert_cmpint (argc, ==, 2);
  program = argv[0];
  gprofctl = argv[1];
  for (guint i = 0; i < G_N_ELEMENTS (ways); i++)
    {
      g_autofree char *name = g_strconcat (ways[i], ", alone", NULL);
      BenchCase cases[] = { { name, measure, &(Tree){ ways[i], FALSE } },
                            { "  recorded", measure, &(Tree){ ways[i], TRUE } } };

      bench_run (cases, G_N_ELEMENTS (cases), 5);

      BenchResult alone = cases[0].result, recorded = cases[1].result;
      bench_print (cases[0].name, alone, "ms");
      bench_print_ratio (cases[1].name, recorded, "ms", alone, 0);
      bench_print_aim ("  added",
                       (BenchResult){ recorded.median - alone.median, recorded.min - alone.median,
                                      recorded.max - alone.median },
                       "ms", AIM_MS);
    }
  return 0;
}
