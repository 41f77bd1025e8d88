#include "helpers.h"

void
helpers_init (int *argc, char ***argv)
{
  /* The cases change folder, and some run this program again. */
  (*argv)[0] = g_file_read_link ("/proc/self/exe", NULL);
  g_setenv ("GPROF_EXPORTER_PATH", PLUGIN_DIR, TRUE);
  g_setenv ("GIO_USE_VFS", "local", TRUE);
  g_test_init (argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

static void
run_case (gconstpointer func)
{
  /* A subprocess works in its parent's folder. */
  if (!g_test_subprocess ())
    {
      g_assert_no_errno (g_mkdir_with_parents (g_get_user_data_dir (), 0700));
      g_setenv ("GPROF_TEST_FOLDER", g_get_user_data_dir (), TRUE);
    }
  g_assert_no_errno (g_chdir (g_getenv ("GPROF_TEST_FOLDER")));
  ((GTestFunc) func) ();
  gprof_profiler_stop (gprof_profiler_get_default (), NULL);
}

void
add_case (const char *path, GTestFunc func)
{
  g_test_add_data_func (path, func, run_case);
}

void
keep_outcome (GObject *profiler, GAsyncResult *result, gpointer data)
{
  static _Atomic guint n_ended;
  Outcome *outcome = data;
  gboolean succeeded = gprof_gather_finish (GPROF_PROFILER (profiler), result, &outcome->error);

  g_assert_false (outcome->is_done);
  g_assert_cmpint (succeeded, ==, outcome->error == NULL);
  outcome->rank = n_ended++;
  outcome->thread = g_thread_self ();
  outcome->is_done = TRUE;
}

void
begin_gather (Outcome *outcome, const char *path, const char *options, GCancellable *cancellable)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);

  *outcome = (Outcome){ 0 };
  gprof_gather_async (gprof_profiler_get_default (), NULL, file,
                      options != NULL ? g_variant_new_parsed (options) : NULL, cancellable, keep_outcome,
                      outcome);
}

gboolean
gather (const char *path, const char *options, GError **error)
{
  Outcome outcome;

  begin_gather (&outcome, path, options, NULL);
  WAIT_UNTIL (outcome.is_done);
  if (outcome.error != NULL)
    g_propagate_error (error, outcome.error);
  return outcome.error == NULL;
}

void
begin_gated_gather (Outcome *outcome, const char *path, GCancellable *cancellable)
{
  begin_gather (outcome, path, "{'gate': <'gate'>}", cancellable);
  WAIT_UNTIL (outcome->is_done || g_file_test ("gate", G_FILE_TEST_EXISTS));
  g_assert_no_error (outcome->error);
}

void
start_profiler (void)
{
  g_autoptr (GError) error = NULL;

  gprof_profiler_start (gprof_profiler_get_default (), &error);
  g_assert_no_error (error);
}

char *
read_text (const char *path)
{
  g_autoptr (GError) error = NULL;
  char *text = NULL;

  g_file_get_contents (path, &text, NULL, &error);
  g_assert_no_error (error);
  return text;
}

guint
count_entries (const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  guint count = 0;

  while (g_dir_read_name (dir) != NULL)
    count++;
  return count;
}
