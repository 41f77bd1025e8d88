/* Has a process on the bus export its recording. */

#include "gprof-cli-capture.h"

#include <errno.h>
#include <gio/gunixfdlist.h>
#include <gio/gunixinputstream.h>
#include <glib-unix.h>
#include <sys/mman.h>

#include "gather/bus/gprof-session-bus-private.h"
#include "gprof-cli-progress.h"

static void
show_progress (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
               const char *signal, GVariant *arguments, gpointer unused)
{
  const char *stage;
  double fraction;

  if (!g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(ssd)")))
    return;
  g_variant_get (arguments, "(s&sd)", NULL, &stage, &fraction);
  gprof_monitor_progress (gprof_cli_get_monitor (), stage, fraction);
}

static gboolean
cancel (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_CONTINUE;
}

/* Returns the summary. The application cancels its side when it sees us leave the bus. */
static GVariant *
capture_to_fd (const GprofPeer *peer, const char *exporter, int fd, GVariantDict *options, GError **error)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GUnixFDList) fds = g_unix_fd_list_new ();
  int handle = g_unix_fd_list_append (fds, fd, error);

  if (handle < 0)
    return NULL;

  guint interrupt = g_unix_signal_add (SIGINT, cancel, cancellable);
  guint subscription = g_dbus_connection_signal_subscribe (
      peer->bus, peer->name, GPROF_BUS_INTERFACE, "CaptureProgress", GPROF_BUS_PATH,
      g_dbus_connection_get_unique_name (peer->bus), G_DBUS_SIGNAL_FLAGS_NONE, show_progress, NULL, NULL);
  g_autoptr (GVariant) reply = gprof_peer_call (
      peer, "CaptureToFd", g_variant_new ("(sh@a{sv})", exporter, handle, g_variant_dict_end (options)),
      "(a{sv})", fds, cancellable, error);

  g_dbus_connection_signal_unsubscribe (peer->bus, subscription);
  g_source_remove (interrupt);
  return reply != NULL ? g_variant_get_child_value (reply, 0) : NULL;
}

static void
tell_summary (GVariant *summary, gboolean is_cut)
{
  /* Old time is always recycled in the end, which is no news to somebody who asked for the latest. */
  g_autoptr (GPtrArray) losses = gprof_peer_describe_losses (summary, is_cut ? "recycled" : NULL);
  g_autofree const char **warnings = NULL;

  for (guint i = 0; i < losses->len; i++)
    gprof_cli_say (_ ("Lost: %s"), (const char *) g_ptr_array_index (losses, i));
  g_variant_lookup (summary, "warnings", "^a&s", &warnings);
  for (guint i = 0; warnings != NULL && warnings[i] != NULL; i++)
    gprof_monitor_warn (gprof_cli_get_monitor (), gprof_peer_translate (warnings[i]));
}

GInputStream *
gprof_peer_capture (const GprofPeer *self, const char *exporter, GVariantDict *options, GError **error)
{
  gboolean is_cut =
      g_variant_dict_contains (options, "last") || g_variant_dict_contains (options, "duration");
  /* Memory rather than a pipe, so that a slow reader of our output never holds up the application. */
  int fd = memfd_create ("profile", MFD_CLOEXEC);

  if (fd < 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "memfd_create: %s", g_strerror (errno));
      return NULL;
    }

  g_autoptr (GInputStream) exported = g_unix_input_stream_new (fd, TRUE);
  g_autoptr (GVariant) summary = capture_to_fd (self, exporter, fd, options, error);
  if (summary == NULL)
    return NULL;

  tell_summary (summary, is_cut);
  lseek (fd, 0, SEEK_SET);
  return g_steal_pointer (&exported);
}
