/* gprofctl list and status: what the profilers on the bus are doing. */

#include <stdio.h>

#include "gather/capture/gprof-memory-private.h"
#include "gather/tools/json/gprof-json-out-private.h"
#include "gprof-cli-bus.h"
#include "gprof-commands.h"

/* The commands that only ask: list, status and memory. */

#define LABEL_WIDTH 18

static gboolean
parse (const GprofCommand *self, int n_operands, int *argc, char ***argv, gboolean *json)
{
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, json, N_ ("Print JSON, for programs") },
    { NULL },
  };

  return gprof_cli_parse (self, (const GOptionEntry *[]){ entries, NULL }, n_operands, n_operands, argc,
                          argv);
}

/* Consumes a floating VALUE. */
static int
print_json (GVariant *value)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (value);
  g_autofree char *text = gprof_variant_json (owned);

  /* Not g_print(), which would convert it to the locale's encoding. */
  fputs (text, stdout);
  return 0;
}

/* Prints TEXT, which another process wrote, in a column that is WIDTH characters wide. */
static void
print_cell (const char *text, int width)
{
  g_autofree char *escaped = gprof_cli_escape (text);
  int padding = width - (int) g_utf8_strlen (escaped, -1);

  g_print ("%s%*s", escaped, width > 0 ? MAX (padding, 1) : 0, "");
}

static void
print_row (const char *label, const char *text)
{
  if (*text == '\0')
    return;
  print_cell (label, LABEL_WIDTH);
  print_cell (text, 0);
  g_print ("\n");
}

static const char *
describe_state (const GprofPeer *peer)
{
  static const char *const states[] = { N_ ("dormant"), N_ ("recording"), N_ ("paused"), N_ ("stopped"),
                                        NULL };
  const char *state = gprof_peer_get_text (peer, "state");

  return peer->status == NULL ? _ ("no answer") : g_strv_contains (states, state) ? _ (state) : state;
}

/* The status as JSON shows it: with the pid that is valid here, and with names in place of positions. */
static GVariant *
build_status_object (const GprofPeer *peer)
{
  g_autoptr (GVariantDict) object = g_variant_dict_new (peer->status);
  g_autoptr (GVariantIter) losses = NULL;
  const char *cause, *description;
  guint64 count, bytes;
  GVariantBuilder list;

  g_variant_dict_lookup (object, "losses", "a(stts)", &losses);
  g_variant_builder_init (&list, G_VARIANT_TYPE ("aa{sv}"));
  while (losses != NULL && g_variant_iter_next (losses, "(&stt&s)", &cause, &count, &bytes, &description))
    g_variant_builder_add_parsed (&list, "{'cause': <%s>, 'count': <%t>, 'bytes': <%t>, 'description': <%s>}",
                                  cause, count, bytes, description);
  g_variant_dict_insert_value (object, "losses", g_variant_builder_end (&list));
  g_variant_dict_insert (object, "pid", "u", peer->pid);
  g_variant_dict_remove (object, "instance");
  g_variant_dict_remove (object, "pid-namespace");
  if (peer->status == NULL)
    g_variant_dict_insert (object, "state", "s", "unknown");
  return g_variant_dict_end (object);
}

static void
print_list_row (const char *pid, const char *state, const char *program, const char *id)
{
  print_cell (pid, 9);
  print_cell (state, 14);
  print_cell (program, *id != '\0' ? 24 : 0);
  print_cell (id, 0);
  g_print ("\n");
}

static int
run_list (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  gboolean json = FALSE;

  if (!parse (self, 0, &argc, &argv, &json))
    return GPROF_CLI_EXIT_USAGE;

  g_autoptr (GPtrArray) peers = gprof_peer_list (&error);
  if (peers == NULL)
    return gprof_cli_fail (error);

  if (json)
    {
      GVariantBuilder list;

      g_variant_builder_init (&list, G_VARIANT_TYPE ("aa{sv}"));
      for (guint i = 0; i < peers->len; i++)
        g_variant_builder_add_value (&list, build_status_object (g_ptr_array_index (peers, i)));
      return print_json (g_variant_builder_end (&list));
    }

  if (peers->len == 0)
    gprof_cli_say (_ ("No process has a profiler on the bus. Call gprof_attach() in yours, or run it with "
                      "“gprofctl record”."));
  else
    print_list_row (_ ("PID"), _ ("STATE"), _ ("PROGRAM"), _ ("APPLICATION"));
  for (guint i = 0; i < peers->len; i++)
    {
      const GprofPeer *peer = g_ptr_array_index (peers, i);
      g_autofree char *pid = g_strdup_printf ("%u", peer->pid);

      print_list_row (pid, describe_state (peer), gprof_peer_get_text (peer, "program"),
                      gprof_peer_get_text (peer, "application-id"));
    }
  return 0;
}

static char *
format_size (guint64 bytes)
{
  return g_format_size_full (bytes, G_FORMAT_SIZE_IEC_UNITS);
}

static char *
format_microseconds (guint64 microseconds)
{
  return g_strdup_printf ("%g ms", microseconds / 1000.0);
}

static void
print_number (const GprofPeer *peer, const char *label, const char *key, char *(*format) (guint64))
{
  guint64 number;
  g_autofree char *text = g_variant_lookup (peer->status, key, "t", &number) ? format (number) : NULL;

  print_row (label, text ?: "");
}

static void
print_status (const GprofPeer *peer)
{
  g_autofree char *process = g_strdup_printf ("%u %s", peer->pid, gprof_peer_get_text (peer, "program"));
  guint32 n_captures = 0;

  print_row (_ ("Process"), process);
  print_row (_ ("Application"), gprof_peer_get_text (peer, "application-id"));
  print_row (_ ("State"), describe_state (peer));
  print_row (_ ("Tick source"), gprof_peer_get_text (peer, "tick-source"));
  print_number (peer, _ ("Interval"), "interval", format_microseconds);
  print_number (peer, _ ("Buffer size"), "buffer-size", format_size);
  print_number (peer, _ ("Stall threshold"), "stall", format_microseconds);
  print_row (_ ("Stall folder"), gprof_peer_get_text (peer, "stall-dir"));
  print_number (peer, _ ("Profiler memory"), "memory", format_size);

  g_variant_lookup (peer->status, "captures", "u", &n_captures);
  g_autofree char *captures = g_strdup_printf ("%u", n_captures);
  print_row (_ ("Captures pending"), captures);

  g_autoptr (GPtrArray) losses = gprof_peer_describe_losses (peer->status, NULL);
  if (losses->len == 0)
    print_row (_ ("Lost"), _ ("nothing"));
  for (guint i = 0; i < losses->len; i++)
    print_row (_ ("Lost"), g_ptr_array_index (losses, i));

  g_autofree const char **warnings = NULL;
  g_variant_lookup (peer->status, "warnings", "^a&s", &warnings);
  for (guint i = 0; warnings != NULL && warnings[i] != NULL; i++)
    print_row (_ ("Warning"), gprof_peer_translate (warnings[i]));
}

static int
run_status (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  gboolean json = FALSE;

  if (!parse (self, 1, &argc, &argv, &json))
    return GPROF_CLI_EXIT_USAGE;

  g_autoptr (GprofPeer) peer = gprof_peer_find (argv[1], &error);
  if (peer == NULL)
    return gprof_cli_fail (error);
  if (json)
    return print_json (build_status_object (peer));
  print_status (peer);
  return 0;
}

static void
print_memory_row (const char *path, guint64 bytes, const char *description)
{
  g_autofree char *size = format_size (bytes);

  g_print ("%*s%s  ", (int) MAX (11 - g_utf8_strlen (size, -1), 0), "", size);
  print_cell (path, LABEL_WIDTH);
  print_cell (description, 0);
  g_print ("\n");
}

static int
run_memory (const GprofCommand *self, int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  gboolean json = FALSE;

  if (!parse (self, 1, &argc, &argv, &json))
    return GPROF_CLI_EXIT_USAGE;

  g_autoptr (GprofPeer) peer = gprof_peer_find (argv[1], &error);
  g_autoptr (GVariant) reply =
      peer != NULL ? gprof_peer_call (peer, "GetMemoryReport", NULL, "(a(sts))", NULL, NULL, &error) : NULL;
  if (reply == NULL)
    return gprof_cli_fail (error);

  g_autoptr (GVariantBuilder) parts = g_variant_builder_new (G_VARIANT_TYPE ("aa{sv}"));
  g_autoptr (GVariantIter) iter = NULL;
  const char *path, *description;
  guint64 bytes, total = 0;

  if (!json)
    g_print (_ ("The profiler’s own memory in process %u:\n"), peer->pid);
  g_variant_get (reply, "(a(sts))", &iter);
  while (g_variant_iter_next (iter, "(&st&s)", &path, &bytes, &description))
    {
      total += gprof_memory_is_reserved (path) ? 0 : bytes;
      if (json)
        g_variant_builder_add_parsed (parts, "{'path': <%s>, 'bytes': <%t>, 'description': <%s>}", path,
                                      bytes, description);
      else
        print_memory_row (path, bytes, gprof_peer_translate (description));
    }

  if (json)
    return print_json (
        g_variant_new_parsed ("{'total': <%t>, 'parts': %v}", total, g_variant_builder_end (parts)));
  print_memory_row (_ ("total"), total, _ ("All but what is only reserved"));
  return 0;
}

const GprofCommand gprof_command_list = {
  .name = "list",
  .summary = N_ ("List the running applications that can be captured"),
  .examples = "  gprofctl list\n"
              "  gprofctl list --json",
  .run = run_list,
};

const GprofCommand gprof_command_status = {
  .name = "status",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Show an application’s profiler: its state, settings and losses"),
  .examples = "  gprofctl status org.example.App\n"
              "  gprofctl status 4242 --json",
  .run = run_status,
};

const GprofCommand gprof_command_memory = {
  .name = "memory",
  .arguments = "PID|APP-ID",
  .summary = N_ ("Show the memory that the profiler itself takes in an application"),
  .examples = "  gprofctl memory org.example.App\n"
              "  gprofctl memory 4242 --json",
  .run = run_memory,
};
