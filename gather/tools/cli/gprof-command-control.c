/* gprofctl start, stop, pause and resume. */

#include "gprof-cli-bus.h"
#include "gprof-commands.h"

static int
control (const char *target, const char *method, GVariant *arguments)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GprofPeer) peer = gprof_peer_find (target, &error);
  g_autoptr (GVariant) reply =
      peer != NULL ? gprof_peer_call (peer, method, arguments, "()", NULL, NULL, &error) : NULL;

  if (reply == NULL)
    return gprof_cli_fail (error);

  const char *before = gprof_peer_get_text (peer, "state");
  if (g_str_equal (method, "Start") && g_str_equal (before, "recording"))
    gprof_cli_say (_ ("Process %u was already recording, so nothing has changed"), peer->pid);
  else if (g_str_equal (method, "Start") && g_str_equal (before, "paused"))
    gprof_cli_say (_ ("Process %u is paused, so nothing has changed; see “gprofctl resume”"), peer->pid);
  return 0;
}

static int
run_start (const GprofCommand *self, int argc, char **argv)
{
  g_autofree char *interval = NULL, *buffer_size = NULL, *tick = NULL, *stall = NULL, *probes = NULL;
  g_autofree char *heap_interval = NULL, *mode = NULL;
  gboolean heap = FALSE;
  const GOptionEntry entries[] = {
    { "mode", 0, 0, G_OPTION_ARG_STRING, &mode,
      N_ ("Sample all the time, or only while the main loop is slow"), "full|stalls" },
    { "interval", 0, 0, G_OPTION_ARG_STRING, &interval, N_ ("Take a sample this often"), N_ ("TIME") },
    { "buffer-size", 0, 0, G_OPTION_ARG_STRING, &buffer_size, N_ ("Keep this much of the latest data"),
      N_ ("SIZE") },
    { "tick", 0, 0, G_OPTION_ARG_STRING, &tick, N_ ("Choose what drives the sampling"), "auto|perf|timer" },
    { "stall", 0, 0, G_OPTION_ARG_STRING, &stall, N_ ("Call a longer turn of the main loop a stall"),
      N_ ("TIME") },
    { "probes", 0, 0, G_OPTION_ARG_STRING, &probes, N_ ("Switch probes on or off, as in gtk-marks,-frames"),
      N_ ("LIST") },
    { "heap", 0, 0, G_OPTION_ARG_NONE, &heap, N_ ("Sample allocations and count live objects") },
    { "heap-interval", 0, 0, G_OPTION_ARG_STRING, &heap_interval,
      N_ ("The same, with this many bytes between samples (default: 64K)"), N_ ("SIZE") },
    { NULL },
  };

  if (!gprof_cli_parse (self, (const GOptionEntry *[]){ entries, NULL }, 1, 1, &argc, &argv))
    return GPROF_CLI_EXIT_USAGE;

  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);
  for (const GOptionEntry *entry = entries; entry->long_name != NULL; entry++)
    if (entry->arg == G_OPTION_ARG_STRING && *(char **) entry->arg_data != NULL)
      g_variant_dict_insert (options, entry->long_name, "s", *(char **) entry->arg_data);
  if (heap || heap_interval != NULL)
    g_variant_dict_insert (options, "heap", "b", TRUE);

  g_autoptr (GVariant) arguments =
      g_variant_ref_sink (g_variant_new ("(@a{sv})", g_variant_dict_end (options)));
  return control (argv[1], "Start", arguments);
}

/* The method has the command's name. */
static int
run_plain (const GprofCommand *self, int argc, char **argv)
{
  g_autofree char *method = g_strdup (self->name);

  method[0] = g_ascii_toupper (method[0]);
  return gprof_cli_parse (self, NULL, 1, 1, &argc, &argv) ? control (argv[1], method, NULL)
                                                          : GPROF_CLI_EXIT_USAGE;
}

const GprofCommand gprof_command_start = {
  .name = "start",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Begin a fresh recording in a running application"),
  .examples = "  gprofctl start org.example.App\n"
              "  gprofctl start 4242 --interval 500us --buffer-size 64M",
  .run = run_start,
};

const GprofCommand gprof_command_stop = {
  .name = "stop",
  .arguments = "PID|APP-ID",
  .summary = N_ ("End an application’s recording, which can still be captured"),
  .examples = "  gprofctl stop org.example.App",
  .run = run_plain,
};

const GprofCommand gprof_command_pause = {
  .name = "pause",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Record nothing in an application until it is resumed"),
  .examples = "  gprofctl pause org.example.App",
  .run = run_plain,
};

const GprofCommand gprof_command_resume = {
  .name = "resume",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Go on with a paused recording"),
  .examples = "  gprofctl resume org.example.App",
  .run = run_plain,
};
