/* What the probe types costs a program that makes every class of GTK, as a start-up makes some of them. */

#include <gprof.h>
#include <gtk/gtk.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "bench.h"
#include "tests/support/work.h"

#define ROUNDS 21
#define BUSY_MS 200.0

/* Milliseconds of CPU time. */
typedef struct
{
  double main_thread;
  double watcher;
  double watcher_later;
} Spent;

static double
get_other_threads_ms (void)
{
  return work_clock_ms (CLOCK_PROCESS_CPUTIME_ID) - work_cpu_ms ();
}

static void
make_classes (const char *probes, Spent *spent)
{
  double start = work_cpu_ms ();
  guint n_types;

  g_object_set (gprof_profiler_get_default (), "probes", probes, NULL);
  g_assert_true (gprof_profiler_start (gprof_profiler_get_default (), NULL));
  gtk_test_register_all_types ();

  const GType *types = gtk_test_list_all_types (&n_types);
  for (guint i = 0; i < n_types; i++)
    if (G_TYPE_IS_OBJECT (types[i]) && g_str_has_prefix (g_type_name (types[i]), "Gtk"))
      g_type_class_ref (types[i]);
  spent->main_thread = work_cpu_ms () - start;
  work_burn_ms (BUSY_MS / 2);
  spent->watcher = get_other_threads_ms ();
  work_burn_ms (BUSY_MS);
  spent->watcher_later = get_other_threads_ms () - spent->watcher;
}

/* A class is made only once in a process. */
static Spent
measure (const char *probes)
{
  Spent *shared = mmap (NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int status;

  if (fork () == 0)
    {
      make_classes (probes, shared);
      _exit (0);
    }
  g_assert_true (wait (&status) > 0 && status == 0);

  Spent spent = *shared;
  munmap (shared, sizeof *shared);
  return spent;
}

int
main (int argc, char **argv)
{
  double main_thread[ROUNDS], watcher[ROUNDS], later[ROUNDS];

  bench_init (&argc, argv, "CPU added by the probe types, with all of GTK's classes");

  guint rounds = bench_quick ? 1 : ROUNDS;
  for (guint i = 0; i < rounds; i++)
    {
      Spent without = measure ("-types"), with = measure ("types");

      main_thread[i] = with.main_thread - without.main_thread;
      watcher[i] = with.watcher - without.watcher;
      later[i] = 100 * (with.watcher_later - without.watcher_later) / BUSY_MS;
    }
  bench_print_aim ("to the main thread's start-up", bench_summarize (main_thread, rounds), "ms", 2);
  bench_print ("to the watcher, meanwhile", bench_summarize (watcher, rounds), "ms");
  bench_print ("to the watcher, in a busy program later", bench_summarize (later, rounds), "%");
  return 0;
}
