/* Takes the recorder past each of its fixed sizes. Its tables never shrink, so each case has a process. */

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>

#include "own-profile.h"

#define MAX_MODULES 4095
#define MAX_THREADS 2048
#define N_COUNTERS_WITH_HISTORY 16

static const GprofNote *
find_note (GprofProfile *profile, const char *key)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    if (g_str_equal (gprof_profile_get_note (profile, i)->key, key))
      return gprof_profile_get_note (profile, i);
  return NULL;
}

/* NULL if the counter has no history. */
static const double *
find_last_in_history (GprofProfile *profile, const char *prefix)
{
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    {
      const GprofSeries *series = gprof_profile_get_series (profile, i);

      if (series->is_history && g_str_has_prefix (series->name, prefix))
        return &series->values[series->length - 1];
    }
  return NULL;
}

static void
wait_for_history (void)
{
  work_burn_ms (300);
}

static void
test_ids_of_intervals_do_not_repeat (void)
{
  start_recording (256 << 10);
  guint64 outer = gprof_interval_begin ("test", "visit");
  for (guint i = 0; i < 5000000; i++)
    {
      guint64 inner = gprof_interval_begin ("test", "visit");

      g_assert_cmpuint (inner, !=, outer);
      g_assert_cmpuint (inner, ==, (guint64) (double) inner);
      gprof_interval_end (inner);
    }
  gprof_interval_end (outer);
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) markers = find_markers (profile, "visit");
  const GprofMarker *last = markers->pdata[markers->len - 1];

  g_assert_cmpint (last->phase, ==, GPROF_MARKER_ORPHAN);
  g_assert_cmpstr (last->category, ==, "test");
}

static void
test_intervals_with_many_names_are_paired (void)
{
  const guint n_names = 40000;
  g_autofree guint64 *ids = g_new (guint64, n_names);
  char name[16];

  start_recording (0);
  for (guint i = 0; i < n_names; i++)
    {
      g_snprintf (name, sizeof name, "%u", i);
      ids[i] = gprof_interval_begin ("test", name);
    }
  for (guint i = n_names; i-- > 0;)
    gprof_interval_end (ids[i]);
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) markers = find_markers (profile, NULL);
  g_autofree gint64 *ends = g_new0 (gint64, n_names);

  for (guint i = 0; i < markers->len; i++)
    {
      const GprofMarker *marker = markers->pdata[i];

      if (g_str_equal (marker->category, "test") && marker->phase == GPROF_MARKER_INTERVAL)
        ends[atoi (marker->name)] = marker->end;
    }
  g_assert_cmpint (ends[n_names - 1], >, 0);
  for (guint i = 1; i < n_names; i++)
    g_assert_cmpint (ends[i - 1], >=, ends[i] - 3000);
  g_assert_cmpuint (count_loss (profile, "names-full"), ==, 0);
}

static void
fill_names_of_markers (void)
{
  char name[16];

  for (guint i = 0; i < 50000; i++)
    {
      g_snprintf (name, sizeof name, "%u", i);
      gprof_mark ("test", name);
    }
}

static void
test_an_orphan_without_a_name_is_counted (void)
{
  start_recording (0);
  fill_names_of_markers ();
  guint64 interval = gprof_interval_begin ("test", "too late for the table");
  gprof_profiler_clear (gprof_profiler_get_default ());
  gprof_interval_end (interval);
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpint (find_only_marker (profile, "[unnamed]")->phase, ==, GPROF_MARKER_ORPHAN);
  g_assert_cmpuint (count_loss (profile, "names-full"), ==, 1);
}

static void
test_labels_without_room_for_their_names_are_counted (void)
{
  guint n_refused = 0;
  char name[32];

  start_recording (0);
  for (guint i = 0; i < 20000; i++)
    {
      g_snprintf (name, sizeof name, "label number %u", i);
      guint label = gprof_label_push (name);

      n_refused += label == 0;
      gprof_label_pop (label);
    }
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpuint (n_refused, >, 0);
  g_assert_cmpuint (count_loss (profile, "names-full"), ==, n_refused);
  g_assert_cmpuint (count_loss (profile, "labels-dropped"), ==, 0);
}

static void
test_counters_past_the_history_are_counted (void)
{
  g_autofree char *long_name = g_strnfill (300, 'x');
  char name[32];

  start_recording (0);
  fill_names_of_markers ();
  for (guint value = 1; value <= 2; value++)
    {
      gprof_counter_set (long_name, GPROF_UNIT_NUMBER, value);
      for (guint i = 1; i < N_COUNTERS_WITH_HISTORY + 3; i++)
        {
          g_snprintf (name, sizeof name, "counter %02u", i);
          gprof_counter_set (name, GPROF_UNIT_NUMBER, value);
        }
    }
  wait_for_history ();
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_cmpfloat (*find_last_in_history (profile, "xxx"), ==, 2);
  g_assert_cmpfloat (*find_last_in_history (profile, "counter 15"), ==, 2);
  g_assert_null (find_last_in_history (profile, "counter 16"));
  g_assert_cmpuint (count_loss (profile, "history-full"), ==, 2 * 3);
}

static void
test_a_fact_that_no_longer_fits_does_not_keep_its_old_value (void)
{
  GprofProfiler *profiler = gprof_profiler_get_default ();
  g_autofree char *filler = g_strnfill (500, 'x'), *large = g_strnfill (1000, 'x');
  char key[16];

  start_recording (0);
  gprof_profiler_set_metadata (profiler, "document", "the first");
  for (guint i = 0; i < 100; i++)
    {
      g_snprintf (key, sizeof key, "key %u", i);
      gprof_profiler_set_metadata (profiler, key, filler);
    }
  gprof_profiler_set_metadata (profiler, "document", large);
  g_autoptr (GprofProfile) profile = stop_recording ();

  g_assert_null (find_note (profile, "document"));
  g_assert_cmpstr (find_note (profile, "metadata-left-out")->text, ==, "document");
}

static void
test_libraries_past_the_table_are_counted (void)
{
  static const guint32 note[] = { NT_GNU_BUILD_ID, 'G' | 'N' << 8 | 'U' << 16 };
  g_autofree char *path = g_build_filename (g_get_user_cache_dir (), "plugin.so", NULL), *bytes = NULL;
  gsize size;

  g_assert_true (g_file_get_contents (g_test_get_filename (G_TEST_BUILT, "libmarking-plugin.so", NULL),
                                      &bytes, &size, NULL));
  g_mkdir_with_parents (g_get_user_cache_dir (), 0700);
  char *build_id = (char *) memmem (bytes, size, note, sizeof note) + sizeof note;

  start_recording (0);
  for (guint32 i = 0; i < MAX_MODULES + 10; i++)
    {
      memcpy (build_id, &i, sizeof i);
      g_assert_true (g_file_set_contents_full (path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));

      void *library = dlopen (path, RTLD_NOW);
      ((void (*) (void)) dlsym (library, "mark_from_plugin")) ();
      dlclose (library);
    }
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) markers = find_markers (profile, "a plugin's name");
  guint n_cut = 0;

  for (guint i = 0; i < markers->len; i++)
    {
      g_autofree char *stack = describe_stack (profile, ((GprofMarker *) markers->pdata[i])->stack);

      n_cut += g_str_has_prefix (stack, "[incomplete]");
    }
  g_assert_cmpuint (n_cut, >, 10);
  g_assert_cmpuint (n_cut, <, 40);
  g_assert_cmpuint (count_loss (profile, "modules-full"), >=, n_cut);
}

static void *
mark_and_wait (void *barrier)
{
  gprof_mark ("test", "alive");
  pthread_barrier_wait (barrier);
  return NULL;
}

static void
test_threads_past_the_table_keep_their_markers (void)
{
  pthread_t threads[MAX_THREADS + 10];
  pthread_barrier_t barrier;
  pthread_attr_t attributes;

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 1 << 20);
  pthread_barrier_init (&barrier, NULL, G_N_ELEMENTS (threads));
  start_recording (0);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_assert_cmpint (pthread_create (&threads[i], &attributes, mark_and_wait, &barrier), ==, 0);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    pthread_join (threads[i], NULL);
  g_autoptr (GprofProfile) profile = stop_recording ();
  g_autoptr (GPtrArray) markers = find_markers (profile, "alive");

  g_assert_cmpuint (markers->len, ==, G_N_ELEMENTS (threads));
  g_assert_nonnull (find_note (profile, "threads-full"));
}

static void
run_in_own_process (gconstpointer test)
{
  if (g_test_subprocess ())
    {
      ((GTestFunc) test) ();
      return;
    }
  g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed ();
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *path;
    GTestFunc function;
  } tests[] = {
    { "/bounds/ids-of-intervals-do-not-repeat", test_ids_of_intervals_do_not_repeat },
    { "/bounds/intervals-with-many-names-are-paired", test_intervals_with_many_names_are_paired },
    { "/bounds/an-orphan-without-a-name-is-counted", test_an_orphan_without_a_name_is_counted },
    { "/bounds/labels-without-room-for-their-names-are-counted",
      test_labels_without_room_for_their_names_are_counted },
    { "/bounds/counters-past-the-history-are-counted", test_counters_past_the_history_are_counted },
    { "/bounds/a-fact-that-no-longer-fits-does-not-keep-its-old-value",
      test_a_fact_that_no_longer_fits_does_not_keep_its_old_value },
    { "/bounds/libraries-past-the-table-are-counted", test_libraries_past_the_table_are_counted },
    { "/bounds/threads-past-the-table-keep-their-markers", test_threads_past_the_table_keep_their_markers },
  };

  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add_data_func (tests[i].path, tests[i].function, run_in_own_process);
  return g_test_run ();
}
