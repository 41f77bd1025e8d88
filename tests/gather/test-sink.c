#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "gather/export/gprof-sink-private.h"
#include "helpers.h"

static GprofSink *
open_and_write (const char *path, GprofSinkFlags flags, const char *text)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GError) error = NULL;
  GprofSink *sink = gprof_sink_new_for_file (file, flags, NULL, &error);

  g_assert_no_error (error);
  g_assert_true (g_output_stream_printf (gprof_sink_get_stream (sink), NULL, NULL, NULL, "%s", text));
  return sink;
}

static void
save (const char *path, const char *text)
{
  g_autoptr (GprofSink) sink = open_and_write (path, GPROF_SINK_DEFAULT, text);

  g_assert_true (gprof_sink_commit (sink, NULL));
}

static void
assert_file (const char *path, const char *expected, mode_t mode)
{
  g_autofree char *text = read_text (path);
  struct stat status;

  g_assert_cmpstr (text, ==, expected);
  g_assert_no_errno (stat (path, &status));
  g_assert_cmphex (status.st_mode & ACCESSPERMS, ==, mode);
}

/* Writes more than any pipe holds, and overlooks errors as a careless exporter would. */
static GError *
flood_and_commit (GprofSink *sink)
{
  static char data[8 << 20];
  GError *error = NULL;

  g_output_stream_write_all (gprof_sink_get_stream (sink), data, sizeof data, NULL, NULL, NULL);
  g_assert_false (gprof_sink_commit (sink, &error));
  return error;
}

static void
test_new_file_appears_only_when_whole (void)
{
  g_autoptr (GprofSink) sink = open_and_write ("new", GPROF_SINK_DEFAULT, "text");

  g_assert_false (g_file_test ("new", G_FILE_TEST_EXISTS));
  g_assert_true (gprof_sink_commit (sink, NULL));
  assert_file ("new", "text", 0600);
  g_assert_cmpuint (count_entries ("."), ==, 1);
}

static void
test_old_file_survives_and_passes_on_its_mode (void)
{
  save ("old", "first");
  g_assert_no_errno (chmod ("old", 0640));

  gprof_sink_free (open_and_write ("old", GPROF_SINK_DEFAULT, "abandoned"));
  assert_file ("old", "first", 0640);
  save ("old", "second");
  assert_file ("old", "second", 0640);
  g_assert_cmpuint (count_entries ("."), ==, 1);
}

static void
test_links_are_followed (void)
{
  g_assert_no_errno (mkdir ("folder", 0700));
  g_assert_no_errno (symlink ("../target", "folder/link"));
  save ("folder/link", "made");
  assert_file ("target", "made", 0600);
  save ("folder/link", "replaced");
  assert_file ("target", "replaced", 0600);
  g_assert_true (g_file_test ("folder/link", G_FILE_TEST_IS_SYMLINK));
}

static void
test_fifo_and_descriptor_are_written_in_place (void)
{
  char text[8] = "";

  g_assert_no_errno (mkfifo ("fifo", 0600));
  int reader = open ("fifo", O_RDONLY | O_NONBLOCK);
  save ("fifo", "piped");
  g_assert_cmpint (read (reader, text, sizeof text - 1), ==, 5);
  g_assert_cmpstr (text, ==, "piped");
  close (reader);

  save ("log", "before ");
  int log = open ("log", O_WRONLY | O_APPEND);
  g_autofree char *path = g_strdup_printf ("/dev/fd/%d", log);
  save (path, "after");
  assert_file ("log", "before after", 0600);
  close (log);
}

static void
test_bad_paths_are_named (void)
{
  const char *paths[] = { "missing/file", "folder", "loop", "plain/file" };

  g_assert_no_errno (mkdir ("folder", 0700));
  g_assert_no_errno (symlink ("loop", "loop"));
  save ("plain", "");
  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_autoptr (GFile) file = g_file_new_for_path (paths[i]);
      g_autoptr (GError) error = NULL;

      g_assert_false (gprof_sink_check_file (file, &error));
      assert_contains (error->message, paths[i]);
    }
  g_assert_cmpuint (count_entries ("."), ==, 3);
}

static void
test_location_without_a_path_is_refused_by_its_back_end (void)
{
  g_autoptr (GFile) file = g_file_new_for_uri ("resource:///profile.json");
  g_autoptr (GError) error = NULL;

  g_assert_false (gprof_sink_check_file (file, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED);
}

static void
test_reader_that_left_raises_no_signal (void)
{
  int pairs[2][2];

  signal (SIGPIPE, SIG_DFL);
  g_assert_no_errno (pipe (pairs[0]));
  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, pairs[1]));
  for (guint i = 0; i < G_N_ELEMENTS (pairs); i++)
    {
      g_autoptr (GprofSink) sink = gprof_sink_new_for_fd (pairs[i][1], "it", 0, NULL, NULL);

      close (pairs[i][0]);
      g_autoptr (GError) error = flood_and_commit (sink);
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE);
      g_assert_no_errno (close (pairs[i][1]));
    }
}

static void
test_file_size_limit_raises_no_signal (void)
{
  struct rlimit before;

  save ("old", "first");
  getrlimit (RLIMIT_FSIZE, &before);

  g_autoptr (GprofSink) sink = open_and_write ("old", GPROF_SINK_DEFAULT, "");
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 4096, before.rlim_max }));
  g_autoptr (GError) error = flood_and_commit (sink);
  setrlimit (RLIMIT_FSIZE, &before);
  assert_contains (error->message, g_strerror (EFBIG));
  assert_file ("old", "first", 0600);
}

static gpointer
cancel_when_readable (gpointer cancellable)
{
  GPollFD readable = { GPOINTER_TO_INT (g_object_get_data (cancellable, "fd")), G_IO_IN };

  g_poll (&readable, 1, -1);
  g_cancellable_cancel (cancellable);
  return NULL;
}

static void
test_stuck_write_can_be_cancelled_and_keeps_the_flags (void)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  int ends[2];

  g_assert_no_errno (pipe (ends));
  g_object_set_data (G_OBJECT (cancellable), "fd", GINT_TO_POINTER (ends[0]));

  GThread *thread = g_thread_new ("cancel", cancel_when_readable, cancellable);
  g_autoptr (GprofSink) sink = gprof_sink_new_for_fd (ends[1], "it", GPROF_SINK_PATIENT, cancellable, NULL);
  g_autoptr (GError) error = flood_and_commit (sink);
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpint (fcntl (ends[1], F_GETFL) & O_NONBLOCK, ==, 0);
  g_thread_join (thread);
  close (ends[0]);
  close (ends[1]);
}

int
main (int argc, char **argv)
{
  helpers_init (&argc, &argv);
  add_case ("/sink/new-file-appears-only-when-whole", test_new_file_appears_only_when_whole);
  add_case ("/sink/old-file-survives-and-passes-on-its-mode", test_old_file_survives_and_passes_on_its_mode);
  add_case ("/sink/links-are-followed", test_links_are_followed);
  add_case ("/sink/fifo-and-descriptor-are-written-in-place", test_fifo_and_descriptor_are_written_in_place);
  add_case ("/sink/bad-paths-are-named", test_bad_paths_are_named);
  add_case ("/sink/location-without-a-path-is-refused-by-its-back-end",
            test_location_without_a_path_is_refused_by_its_back_end);
  add_case ("/sink/reader-that-left-raises-no-signal", test_reader_that_left_raises_no_signal);
  add_case ("/sink/file-size-limit-raises-no-signal", test_file_size_limit_raises_no_signal);
  add_case ("/sink/stuck-write-can-be-cancelled-and-keeps-the-flags",
            test_stuck_write_can_be_cancelled_and_keeps_the_flags);
  return g_test_run ();
}
