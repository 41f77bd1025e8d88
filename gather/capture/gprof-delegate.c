/* Hands a recording from an application to gprof-collect, which saves it. */

#include "gprof-delegate-private.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gather/rings/gprof-loaded-files-private.h"
#include "gprof-error.h"
#include "libgprof/recorder/gprof-shutdown.h"

#define TIMEOUT_S 600

/* After the recording, gprof-collect sends any number of questions and then one outcome. Each has a text. */
typedef enum
{
  MESSAGE_NONE,
  MESSAGE_WANTS_FILE, /* its build id */
  MESSAGE_SAVED,      /* the path */
  MESSAGE_FAILED,     /* why */
} Message;

/* An upgrade may have replaced gprof-collect since the application started. */
static gboolean
pass_version (GprofChannel *channel)
{
  const guint32 own[] = { GPROF_MINOR_VERSION, GPROF_MICRO_VERSION, GPROF_RING_VERSION,
                          sizeof (GprofRingCopy) };
  guint32 other[G_N_ELEMENTS (own)];

  gprof_channel_pass (channel, memcpy (other, own, sizeof own), sizeof own);
  return memcmp (other, own, sizeof own) == 0;
}

static void
pass_options (GprofChannel *channel, GprofBuildOptions *build, GprofOutput *output, char *texts[5])
{
  gprof_channel_pass_value (channel, build->since);
  gprof_channel_pass_value (channel, build->until);
  gprof_channel_pass_value (channel, build->last);
  gprof_channel_pass_value (channel, output->flags);
  for (guint i = 0; i < 5; i++)
    gprof_channel_pass_text (channel, &texts[i]);
}

/* Only the application can read what it has loaded and no path leads to. It keeps the file open until the
 * next message. */
static void
lend_file (GprofChannel *channel, const char *build_id, int *lent)
{
  GprofLoadedFile file = gprof_loaded_files_open (build_id);
  g_autoptr (GBytes) image = file.image;
  g_autofree char *path = file.fd >= 0 ? g_strdup_printf ("/proc/%d/fd/%d", getpid (), file.fd) : NULL;
  gsize size = 0;
  gconstpointer data = image != NULL ? g_bytes_get_data (image, &size) : NULL;

  *lent = file.fd;
  gprof_channel_pass_text (channel, &path);
  gprof_channel_pass_value (channel, size);
  gprof_channel_pass_block (channel, &data, size);
}

static gboolean
await_outcome (GprofChannel *out, GprofOutput *output, GError **error)
{
  GprofChannel in = { out->fd, TRUE, out->has_failed };

  for (int lent = -1;;)
    {
      g_autofree char *text = NULL;
      Message message = MESSAGE_NONE;

      gprof_channel_pass_value (&in, message);
      gprof_channel_pass_text (&in, &text);
      if (lent >= 0)
        close (g_steal_fd (&lent));
      if (in.has_failed)
        return FALSE;

      if (message == MESSAGE_WANTS_FILE)
        lend_file (out, text, &lent);
      else if (message == MESSAGE_SAVED)
        output->file = gprof_local_file_new (text);
      else
        g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_FAILED, text);
      if (message != MESSAGE_WANTS_FILE)
        return TRUE;
    }
}

gboolean
gprof_delegate_save (GprofRecording *recording, const GprofSaveOptions *options, GError **error)
{
  const struct timeval timeout = { TIMEOUT_S };
  GprofBuildOptions build = options->build;
  GprofOutput *output = options->outputs;
  g_autofree char *printed = g_variant_print (output->options, TRUE);
  const char *texts[] = { output->folder, output->program, output->reason, output->exporter, printed };
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return FALSE;
  setsockopt (ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  setsockopt (ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);

  GprofChannel channel = { ends[0],
                           .has_failed = !gprof_private_launch_collect (GPROF_DELEGATE_MODE, ends[1]) };
  close (ends[1]);
  pass_version (&channel);
  pass_options (&channel, &build, output, (char **) texts);
  gprof_recording_pass (recording, &channel);

  gboolean has_finished = await_outcome (&channel, output, error);
  close (ends[0]);
  return has_finished;
}

static GprofChannel from_host, to_host;

static void
tell_host (Message message, const char *text)
{
  gprof_channel_pass_value (&to_host, message);
  gprof_channel_pass_text (&to_host, (char **) &text);
}

static GprofLoadedFile
borrow_file (const char *build_id)
{
  g_autofree char *path = NULL;
  g_autofree gpointer data = NULL;
  gsize size = 0;

  tell_host (MESSAGE_WANTS_FILE, build_id);
  gprof_channel_pass_text (&from_host, &path);
  gprof_channel_pass_value (&from_host, size);
  gprof_channel_pass_block (&from_host, &data, size);
  if (from_host.has_failed)
    return GPROF_NO_LOADED_FILE;
  return size > 0 ? (GprofLoadedFile){ -1, g_bytes_new_take (g_steal_pointer (&data), size) }
                  : (GprofLoadedFile){ open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) };
}

int
gprof_delegate_serve (int fd)
{
  g_autoptr (GprofRecording) recording = gprof_recording_new ();
  g_auto (GStrv) texts = g_new0 (char *, 6);
  g_auto (GprofOutput) output = { 0 };
  g_autoptr (GError) error = NULL;
  GprofSaveOptions options = { { .open_loaded_file = borrow_file }, &output, 1 };

  from_host = (GprofChannel){ fd, .is_receiving = TRUE };
  to_host = (GprofChannel){ fd };
  if (!pass_version (&from_host))
    return 1;
  pass_options (&from_host, &options.build, &output, texts);
  gprof_recording_pass (recording, &from_host);
  if (from_host.has_failed)
    return 1;

  output.folder = texts[0];
  output.program = texts[1];
  output.reason = texts[2];
  output.exporter = texts[3];
  output.options = g_variant_parse (G_VARIANT_TYPE_VARDICT, texts[4], NULL, NULL, NULL);

  g_autoptr (GprofProfile) profile =
      gprof_save_recording (g_steal_pointer (&recording), &options, NULL, &error);
  if (profile != NULL)
    tell_host (MESSAGE_SAVED, g_file_peek_path (output.file));
  else
    tell_host (MESSAGE_FAILED, error->message);
  return profile == NULL;
}
