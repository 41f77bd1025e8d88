/* gprofctl capture: saves a running application's recording. */

#include <errno.h>
#include <gio/gunixfdlist.h>
#include <gio/gunixinputstream.h>
#include <glib-unix.h>
#include <sys/mman.h>

#include "gather/bus/gprof-session-bus-private.h"
#include "gather/export/gprof-plugins-private.h"
#include "gather/tools/read/gprof-read-private.h"
#include "gprof-cli-bus.h"
#include "gprof-cli-output.h"
#include "gprof-commands.h"

#define EXIT_INTERRUPTED (128 + SIGINT)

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

/* Several outputs are made from one capture, so that they show the same time. */
static gboolean
convert (GprofCliOutput *output, GInputStream *exported, GError **error)
{
  g_autoptr (GprofProfile) profile =
      gprof_read_profile_from_stream (exported, gprof_cli_get_monitor (), error);

  return profile != NULL && gprof_cli_output_write (output, profile, error);
}

static gboolean
capture (const char *target, GprofCliOutput *output, GVariantDict *options, GError **error)
{
  gboolean is_cut =
      g_variant_dict_contains (options, "last") || g_variant_dict_contains (options, "duration");
  const char *exporter = gprof_cli_output_get_only_exporter (output, options);
  g_autoptr (GprofPeer) peer = gprof_peer_find (target, error);

  if (peer == NULL)
    return FALSE;

  /* Memory rather than a pipe, so that a slow reader of our output never holds up the application. */
  int fd = memfd_create ("profile", MFD_CLOEXEC);
  if (fd < 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "memfd_create: %s", g_strerror (errno));
      return FALSE;
    }

  g_autoptr (GInputStream) exported = g_unix_input_stream_new (fd, TRUE);
  g_autoptr (GVariant) summary = capture_to_fd (peer, exporter ?: GPROF_DEFAULT_EXPORTER, fd, options, error);
  if (summary == NULL)
    return FALSE;

  tell_summary (summary, is_cut);
  lseek (fd, 0, SEEK_SET);
  return exporter != NULL ? gprof_cli_output_copy (output, exported, error)
                          : convert (output, exported, error);
}

static int
run (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GprofCliOutput) output = gprof_cli_output_new ();
  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);
  g_autofree char *last = NULL, *duration = NULL;
  g_autoptr (GError) error = NULL;
  gboolean debuginfod = FALSE;
  const GOptionEntry entries[] = {
    { "last", 0, 0, G_OPTION_ARG_STRING, &last, N_ ("Keep only this much of the end"), N_ ("TIME") },
    { "duration", 0, 0, G_OPTION_ARG_STRING, &duration,
      N_ ("Record for this long from now, starting and stopping the profiler if need be"), N_ ("TIME") },
    { "debuginfod", 0, 0, G_OPTION_ARG_NONE, &debuginfod,
      N_ ("Let the application download symbols from the servers in its DEBUGINFOD_URLS") },
    { NULL },
  };

  if (!gprof_cli_parse (self,
                        (const GOptionEntry *[]){ gprof_cli_output_get_entries (output), entries, NULL }, 1,
                        1, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;

  if (last != NULL)
    g_variant_dict_insert (options, "last", "s", last);
  if (duration != NULL)
    g_variant_dict_insert (options, "duration", "s", duration);
  g_variant_dict_insert (options, "debuginfod", "b", debuginfod);

  if (gprof_cli_output_prepare (output, "profile", &error) && capture (argv[1], output, options, &error))
    return 0;
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return gprof_cli_fail (error);
  gprof_cli_say (_ ("Interrupted; nothing was written"));
  return EXIT_INTERRUPTED;
}

const GprofCommand gprof_command_capture = {
  .name = "capture",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Save what a running application has recorded"),
  .examples = "  gprofctl capture org.example.App --last 10s --open\n"
              "  gprofctl capture 4242 --duration 5s -o stutter.json.gz -o stutter.html",
  .run = run,
};
