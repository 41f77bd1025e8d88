#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "helpers.h"

#define PATIENCE (120 * G_USEC_PER_SEC)
#define N_THREADS 4

static void
run_in_subprocess (void)
{
  g_test_trap_subprocess (NULL, PATIENCE, G_TEST_SUBPROCESS_DEFAULT);
  g_test_trap_assert_passed ();
  g_test_trap_assert_stdout ("*buffered output*");
}

static void
test_exit_during_an_export_leaves_no_file (void)
{
  if (g_test_subprocess ())
    {
      Outcome outcome;

      start_profiler ();
      begin_gated_gather (&outcome, "p.probe", NULL);
      printf ("buffered output");
      exit (0);
    }
  run_in_subprocess ();
  g_assert_no_errno (g_unlink ("gate"));
  g_assert_cmpuint (count_entries ("."), ==, 0);
}

static void
test_pthread_exit_in_main_ends_the_process (void)
{
  if (g_test_subprocess ())
    {
      Outcome outcome;

      g_object_set (gprof_profiler_get_default (), "stall-dir", "stalls", NULL);
      start_profiler ();
      g_assert_true (gather ("before.probe", "{'duration': <'1ms'>}", NULL));
      begin_gather (&outcome, "during.probe", NULL, NULL);
      printf ("buffered output");
      pthread_exit (NULL);
    }
  run_in_subprocess ();

  g_autofree char *text = read_text ("during.probe");
  assert_contains (text, "written-on=gprof-gather");
}

static void
test_fork_during_an_export_harms_neither_side (void)
{
  Outcome outcome;

  start_profiler ();
  begin_gated_gather (&outcome, "parent.probe", NULL);
  for (guint i = 0; i < 20; i++)
    {
      pid_t child = fork ();
      int status;

      if (child == 0)
        {
          g_autoptr (GError) error = NULL;

          gather ("child.probe", NULL, &error);
          g_assert_error (error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE);
          assert_contains (error->message, "forked");
          exit (7);
        }
      g_assert_cmpint (waitpid (child, &status, 0), ==, child);
      g_assert_cmpint (status, ==, W_EXITCODE (7, 0));
    }

  g_unlink ("gate");
  WAIT_UNTIL (outcome.is_done);
  g_assert_no_error (outcome.error);

  g_autofree char *text = read_text ("parent.probe");
  g_assert_true (g_strrstr (text, "loaded-on=") == text);
  g_assert_cmpuint (count_entries ("."), ==, 1);
}

static gpointer
churn (gpointer n_rounds)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GFile) file = g_file_new_for_path ("/dev/null");
  GprofProfiler *profiler = gprof_profiler_get_default ();

  g_main_context_push_thread_default (context);
  for (guint i = 0; i < GPOINTER_TO_UINT (n_rounds); i++)
    {
      Outcome outcome = { 0 };

      start_profiler ();
      /* So short a part rarely has a frame, and the time goes into the rounds rather than into symbols. */
      gprof_gather_async (profiler, "probe", file, g_variant_new_parsed ("{'last': <1>}"), NULL, keep_outcome,
                          &outcome);
      while (!outcome.is_done)
        g_main_context_iteration (context, TRUE);
      /* Another thread may have begun a fresh recording meanwhile. */
      if (outcome.error != NULL)
        g_assert_error (outcome.error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED);
      g_clear_error (&outcome.error);
      g_assert_true (gprof_profiler_stop (profiler, NULL));
    }
  g_main_context_pop_thread_default (context);
  return NULL;
}

static gpointer
churn_and_count (gpointer n_running)
{
  churn (GUINT_TO_POINTER (130));
  g_atomic_int_add ((int *) n_running, -1);
  return NULL;
}

static void
churn_on_threads (void)
{
  GThread *threads[N_THREADS];
  int n_running = N_THREADS;

  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("churn", churn_and_count, &n_running);
  WAIT_UNTIL (g_atomic_int_get (&n_running) == 0);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static gsize
count_heap_bytes (void)
{
  struct mallinfo2 info = mallinfo2 ();

  return info.uordblks + info.hblkhd;
}

static void
test_a_thousand_rounds_on_several_threads_stay_flat (void)
{
  /* meson has malloc fill every block, which would take most of the time. */
  mallopt (M_PERTURB, 0);
  churn_on_threads ();

  gsize heap = count_heap_bytes ();
  guint n_descriptors = count_entries ("/proc/self/fd");

  churn_on_threads ();
  /* Allocators keep caches for each thread, and the worker may not have ended yet. */
  g_assert_cmpuint (count_heap_bytes (), <, heap + (256 << 10));
  for (gint64 end = g_get_monotonic_time () + PATIENCE; count_entries ("/proc/self/fd") > n_descriptors + 1;
       g_usleep (1000))
    g_assert_cmpint (g_get_monotonic_time (), <, end);
}

int
main (int argc, char **argv)
{
  helpers_init (&argc, &argv);
  add_case ("/host-safety/exit-during-an-export-leaves-no-file", test_exit_during_an_export_leaves_no_file);
  add_case ("/host-safety/pthread-exit-in-main-ends-the-process", test_pthread_exit_in_main_ends_the_process);
  add_case ("/host-safety/fork-during-an-export-harms-neither-side",
            test_fork_during_an_export_harms_neither_side);
  add_case ("/host-safety/a-thousand-rounds-on-several-threads-stay-flat",
            test_a_thousand_rounds_on_several_threads_stay_flat);
  return g_test_run ();
}
