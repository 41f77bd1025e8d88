/* Writes GPROF_SHUTDOWN's file, or a stall's, for the process that starts it:
 *
 *   gprof-collect --ring FILE     from the ring on its descriptor
 *   gprof-collect --listen FILE   from the rings that arrive on that socket, when its parent ends
 *   gprof-collect --delegate      from the recording that arrives on that socket, to where it says */

#include <errno.h>
#include <glib/gi18n.h>
#include <locale.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gather/capture/gprof-delegate-private.h"
#include "gather/processes/gprof-collector-private.h"
#include "gather/processes/gprof-foreign-ring-private.h"
#include "gather/rings/gprof-loaded-files-private.h"
#include "gprof-error.h"
#include "libgprof/gprof-paths-private.h"
#include "libgprof/recorder/gprof-shutdown.h"

static gboolean
write_and_free (GprofRecording *recording, const char *path, GError **error)
{
  const char *exporter = g_getenv ("GPROF_EXPORTER");
  g_auto (GprofOutput) output = gprof_output_for_path (path);
  g_autofree char *rescued = NULL;

  output.exporter = exporter != NULL && *exporter != '\0' ? exporter : NULL;
  g_autoptr (GprofProfile) profile = gprof_save_recording (
      recording, &(GprofSaveOptions){ .outputs = &output, 1, .rescued = &rescued }, NULL, error);
  if (rescued != NULL)
    g_printerr ("libgprof: %s\n", rescued);
  return profile != NULL;
}

static gboolean
write_ring (const char *path, GError **error)
{
  GprofRingView view;
  const char *fault = gprof_foreign_ring_map (GPROF_COLLECT_FD, &view);

  if (fault != NULL)
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE, fault);
      return FALSE;
    }

  g_autoptr (GprofRingCopy) ring = gprof_foreign_ring_copy (&view, 0, gprof_now ());
  GprofRecording *recording = gprof_recording_new ();
  gprof_recording_add_ring (recording, ring);
  return write_and_free (recording, path, error);
}

/* The parent goes on as soon as our first process has ended, and is left without a child that it did not
 * start. */
static void
detach (void)
{
  pid_t pid = fork ();

  if (pid < 0)
    g_printerr ("libgprof: %s\n", g_strerror (errno));
  if (pid != 0)
    _exit (pid < 0);
}

static gboolean
write_when_parent_ends (const char *path, GError **error)
{
  pid_t parent = getppid ();
  int pidfd = syscall (SYS_pidfd_open, parent, 0);

  detach ();

  /* Freeing it lets an exiting parent go, so it lasts until this process ends. */
  static GprofCollector *collector;
  gprof_loaded_files_start_keeping ();
  collector = gprof_collector_new (GPROF_COLLECT_FD, error);
  if (collector == NULL || !gprof_collector_start (collector, parent, error))
    return FALSE;
  gprof_collector_wait_for_first (collector, pidfd);

  GprofRecording *recording = gprof_recording_new ();
  gprof_collector_copy (collector, recording, 0, gprof_now ());
  if (gprof_recording_get_size (recording) > 0)
    return write_and_free (recording, path, error);

  GprofCollectorNews news = gprof_collector_get_news (collector);
  gprof_recording_free (recording);
  g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_NOT_STARTED,
                       *news.failure != '\0' ? news.failure
                                             : _ ("nothing was recorded; set GPROF_STARTUP=1 as well"));
  return FALSE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  gprof_private_init_i18n ();
  textdomain (GETTEXT_PACKAGE);
  if (argc == 2 && g_str_equal (argv[1], GPROF_DELEGATE_MODE))
    return gprof_delegate_serve (GPROF_COLLECT_FD);
  if (argc != 3)
    {
      g_printerr ("%s\n", _ ("libgprof runs this program itself, for GPROF_SHUTDOWN."));
      return 2;
    }

  if (g_str_equal (argv[1], "--ring") ? write_ring (argv[2], &error)
                                      : write_when_parent_ends (argv[2], &error))
    return 0;

  g_autofree char *shown = g_filename_display_name (argv[2]);
  g_printerr (_ ("libgprof: no profile for %s: %s\n"), shown, error->message);
  return 1;
}
