/* An exporter that says where it ran, and is as slow, large or faulty as a test asks. */

#include <fcntl.h>
#include <gprof.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define THREAD_NAME_SIZE 16

static char loading_thread[THREAD_NAME_SIZE];

__attribute__ ((constructor)) static void
note_loading_thread (void)
{
  prctl (PR_GET_NAME, loading_thread);
}

/* Makes the file GATE, and waits until somebody has deleted it. */
static void
wait_at_gate (const char *gate, GCancellable *cancellable)
{
  close (open (gate, O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
  while (access (gate, F_OK) == 0 && !g_cancellable_is_cancelled (cancellable))
    g_usleep (2000);
}

static gboolean
write_probe (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  static const char block[4096];
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  GMainContext *context = g_main_context_get_thread_default ();
  char thread[THREAD_NAME_SIZE];
  sigset_t mask;

  prctl (PR_GET_NAME, thread);
  pthread_sigmask (SIG_SETMASK, NULL, &mask);
  if (!g_output_stream_printf (
          stream, NULL, NULL, error,
          "loaded-on=%s\nwritten-on=%s\nown-context=%d\nsignals-blocked=%d\nmilliseconds=%d\n",
          loading_thread, thread, context != NULL && context != g_main_context_default (),
          sigismember (&mask, SIGTERM) && sigismember (&mask, SIGURG),
          (int) ((info->end - info->start) / 1000000)))
    return FALSE;
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      g_output_stream_printf (stream, NULL, NULL, NULL, "note %s=%s\n", note->key, note->text);
    }

  if (*gprof_export_get_string (job, "gate") != '\0')
    wait_at_gate (gprof_export_get_string (job, "gate"), gprof_export_get_cancellable (job));

  /* Careless on purpose: it passes no cancellable, and overlooks errors. */
  for (gint64 i = 0; i < gprof_export_get_integer (job, "blocks"); i++)
    g_output_stream_write_all (stream, block, sizeof block, NULL, NULL, NULL);
  return !gprof_export_get_boolean (job, "fail");
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "gate", GPROF_OPTION_STRING, "", NULL, "Make this file, and wait until it is gone" },
    { "blocks", GPROF_OPTION_INTEGER, "0", NULL, "Write this many blocks of 4 KiB" },
    { "fail", GPROF_OPTION_BOOLEAN, "false", NULL, "Fail without saying why" },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info, "probe", "Probe", ".probe", NULL, options, write_probe
  };

  return &info;
}
