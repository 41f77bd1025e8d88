/* Finds and calls the processes whose profiler is on the session bus. */

#include "gprof-cli-bus.h"

#include "gather/bus/gprof-session-bus-private.h"

/* Any client of the bus may be one that never answers. One that we know to be a profiler is worth a wait. */
#define PROBE_TIMEOUT_MS 2000
#define TARGET_TIMEOUT_MS 20000
/* A bus limits how many of a client's calls may await a reply, by default to 128. */
#define MAX_OPEN_PROBES 100

typedef struct
{
  GDBusConnection *bus;
  GPtrArray *peers;
  guint n_open;
} Survey;

typedef struct
{
  Survey *survey;
  const char *name;
} Probe;

void
gprof_peer_free (GprofPeer *self)
{
  g_object_unref (self->bus);
  g_free (self->name);
  g_clear_pointer (&self->status, g_variant_unref);
  g_free (self);
}

static GDBusConnection *
connect_to_session (GError **error)
{
  g_autofree char *address = gprof_find_session_bus (error);

  gprof_register_bus_errors ();
  return address != NULL ? gprof_connect_to_bus (address, error) : NULL;
}

/* Returns NULL when nobody owns NAME. */
static GprofPeer *
peer_new (GDBusConnection *bus, const char *name)
{
  g_autoptr (GVariant) owner = gprof_ask_bus (bus, "GetNameOwner", g_variant_new ("(s)", name), "(s)", NULL);

  if (owner == NULL)
    return NULL;

  GprofPeer *self = g_new0 (GprofPeer, 1);
  g_autoptr (GVariant) pid = gprof_ask_bus (bus, "GetConnectionUnixProcessID", owner, "(u)", NULL);
  self->bus = g_object_ref (bus);
  g_variant_get (owner, "(s)", &self->name);
  if (pid != NULL)
    g_variant_get (pid, "(u)", &self->pid);
  return self;
}

const char *
gprof_peer_get_text (const GprofPeer *self, const char *key)
{
  const char *text = "";

  if (self->status != NULL)
    g_variant_lookup (self->status, key, "&s", &text);
  return text;
}

/* Whether the process that /proc calls NAME has the pid INNER in the pid namespace NAMESPACE. */
static gboolean
is_process (const char *name, const char *namespace, guint32 inner)
{
  g_autofree char *link = g_build_filename ("/proc", name, "ns/pid", NULL);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *path = g_build_filename ("/proc", name, "status", NULL);
  g_autofree char *pattern = g_strdup_printf ("^NSpid:.*\t%u$", inner);
  g_autofree char *status = NULL;

  return g_strcmp0 (target, namespace) == 0 && g_file_get_contents (path, &status, NULL, NULL) &&
         g_regex_match_simple (pattern, status, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* The bus knows only the pid of whoever connected, which for a Flatpak is its proxy. */
static void
set_status (GprofPeer *self, GVariant *reply)
{
  g_autofree char *connected = g_strdup_printf ("%u", self->pid);
  const char *namespace;
  guint32 inner;

  self->status = g_variant_get_child_value (reply, 0);
  if (!g_variant_lookup (self->status, "pid", "u", &inner) ||
      !g_variant_lookup (self->status, "pid-namespace", "&s", &namespace) ||
      is_process (connected, namespace, inner))
    return;

  g_autoptr (GDir) dir = g_dir_open ("/proc", 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    if (g_ascii_isdigit (*name) && is_process (name, namespace, inner))
      self->pid = g_ascii_strtoull (name, NULL, 10);
}

/* A process is on the bus twice when it owns both its pid's name and its application's. */
static gboolean
is_same_process (gconstpointer a, gconstpointer b)
{
  const GprofPeer *first = a, *second = b;

  return first->status != NULL && second->status != NULL
             ? g_str_equal (gprof_peer_get_text (first, "instance"), gprof_peer_get_text (second, "instance"))
             : first->pid == second->pid;
}

static void
take_answer (GObject *bus, GAsyncResult *result, gpointer data)
{
  g_autofree Probe *probe = data;
  Survey *survey = probe->survey;
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = g_dbus_connection_call_finish (survey->bus, result, &error);
  gboolean is_silent_profiler = g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT) &&
                                g_str_has_prefix (probe->name, GPROF_BUS_NAME_PREFIX);
  g_autoptr (GprofPeer) peer =
      reply != NULL || is_silent_profiler ? peer_new (survey->bus, probe->name) : NULL;

  survey->n_open--;
  if (peer != NULL && reply != NULL)
    set_status (peer, reply);
  if (peer != NULL && !g_ptr_array_find_with_equal_func (survey->peers, peer, is_same_process, NULL))
    g_ptr_array_add (survey->peers, g_steal_pointer (&peer));
}

static void
wait_for_probes (Survey *survey, guint n_left)
{
  while (survey->n_open > n_left)
    g_main_context_iteration (NULL, TRUE);
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  guint32 first = (*(GprofPeer *const *) a)->pid, second = (*(GprofPeer *const *) b)->pid;

  return (first > second) - (first < second);
}

static GPtrArray *
survey_bus (GDBusConnection *bus, GError **error)
{
  g_autoptr (GVariant) reply = gprof_ask_bus (bus, "ListNames", NULL, "(as)", error);
  g_autofree const char **names = NULL;

  if (reply == NULL)
    return NULL;

  Survey survey = { bus, g_ptr_array_new_with_free_func ((GDestroyNotify) gprof_peer_free) };
  g_variant_get (reply, "(^a&s)", &names);
  /* A sandboxed application owns only its id, and nothing about that name says that it has a profiler. */
  for (guint i = 0; names[i] != NULL; i++)
    if (!g_dbus_is_unique_name (names[i]))
      {
        Probe *probe = g_new (Probe, 1);

        *probe = (Probe){ &survey, names[i] };
        survey.n_open++;
        g_dbus_connection_call (bus, names[i], GPROF_BUS_PATH, GPROF_BUS_INTERFACE, "GetStatus", NULL,
                                G_VARIANT_TYPE ("(a{sv})"), G_DBUS_CALL_FLAGS_NO_AUTO_START, PROBE_TIMEOUT_MS,
                                NULL, take_answer, probe);
        wait_for_probes (&survey, MAX_OPEN_PROBES);
      }
  wait_for_probes (&survey, 0);
  g_ptr_array_sort (survey.peers, compare_pids);
  return survey.peers;
}

GPtrArray *
gprof_peer_list (GError **error)
{
  g_autoptr (GDBusConnection) bus = connect_to_session (error);

  return bus != NULL ? survey_bus (bus, error) : NULL;
}

static void
explain (const GprofPeer *self, GError *failure, GError **error)
{
  g_autofree char *advice = NULL;
  const char *cause = NULL;

  if (g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    cause = _ ("it does not answer; it may be stopped, or in a debugger");
  else if (g_error_matches (failure, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) ||
           g_error_matches (failure, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER))
    cause = _ ("it has ended, or left the bus");
  else if (g_error_matches (failure, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD) ||
           g_error_matches (failure, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_OBJECT) ||
           g_error_matches (failure, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_INTERFACE))
    advice =
        g_strdup_printf (_ ("it has no profiler on the bus; call gprof_attach() in it, or sample it from "
                            "outside with “gprofctl record -p %u”"),
                         self->pid);

  g_dbus_error_strip_remote_error (failure);
  g_set_error (error, failure->domain, failure->code, _ ("Process %u: %s"), self->pid,
               advice ?: cause ?: failure->message);
}

static GVariant *
call_with_timeout (const GprofPeer *self, const char *method, GVariant *arguments, const char *reply_type,
                   GUnixFDList *fds, int timeout, GCancellable *cancellable, GError **error)
{
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) failure = NULL;

  g_dbus_connection_call_with_unix_fd_list (self->bus, self->name, GPROF_BUS_PATH, GPROF_BUS_INTERFACE,
                                            method, arguments, G_VARIANT_TYPE (reply_type),
                                            G_DBUS_CALL_FLAGS_NO_AUTO_START, timeout, fds, cancellable,
                                            gprof_cli_keep_result, &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);

  GVariant *reply = g_dbus_connection_call_with_unix_fd_list_finish (self->bus, NULL, result, &failure);
  if (reply == NULL)
    explain (self, failure, error);
  return reply;
}

GVariant *
gprof_peer_call (const GprofPeer *self, const char *method, GVariant *arguments, const char *reply_type,
                 GUnixFDList *fds, GCancellable *cancellable, GError **error)
{
  return call_with_timeout (self, method, arguments, reply_type, fds, G_MAXINT, cancellable, error);
}

static GprofPeer *
find_by_survey (GDBusConnection *bus, const char *target, GError **error)
{
  g_autoptr (GPtrArray) peers = survey_bus (bus, error);
  g_autoptr (GStrvBuilder) ids = g_strv_builder_new ();
  guint n_matches = 0, match = 0;

  if (peers == NULL)
    return NULL;
  for (guint i = 0; i < peers->len; i++)
    {
      const GprofPeer *peer = g_ptr_array_index (peers, i);
      const char *id = gprof_peer_get_text (peer, "application-id");
      g_autofree char *pid = g_strdup_printf ("%u", peer->pid);

      if (*id != '\0')
        g_strv_builder_add (ids, id);
      if (g_str_equal (target, pid) || (*id != '\0' && g_str_equal (target, id)))
        {
          match = i;
          n_matches++;
        }
    }
  if (n_matches == 1)
    return g_ptr_array_steal_index (peers, match);

  g_auto (GStrv) known = g_strv_builder_end (ids);
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_FAILED,
               n_matches > 0 ? _ ("Several processes are “%s”; take a pid from “gprofctl list”")
                             : _ ("No process “%s” has a profiler on the bus; see “gprofctl list”"),
               target);
  gprof_cli_add_suggestion (error, target, (const char *const *) known);
  return NULL;
}

/* The usual case, which troubles no other client. */
static GprofPeer *
find_by_name (GDBusConnection *bus, const char *target)
{
  guint64 pid = 0;
  g_autofree char *name = g_ascii_string_to_unsigned (target, 10, 1, G_MAXINT32, &pid, NULL)
                              ? g_strdup_printf (GPROF_BUS_NAME_PREFIX "%u", (guint) pid)
                              : g_strdup (target);
  g_autoptr (GprofPeer) peer = g_dbus_is_name (name) ? peer_new (bus, name) : NULL;

  /* A process in a pid namespace may have taken the name that goes with another's pid. */
  return peer != NULL && (pid == 0 || peer->pid == pid) ? g_steal_pointer (&peer) : NULL;
}

GprofPeer *
gprof_peer_find (const char *target, GError **error)
{
  g_autoptr (GDBusConnection) bus = connect_to_session (error);

  if (bus == NULL)
    return NULL;

  g_autoptr (GprofPeer) self = find_by_name (bus, target) ?: find_by_survey (bus, target, error);
  if (self != NULL && self->status == NULL)
    {
      g_autoptr (GVariant) reply =
          call_with_timeout (self, "GetStatus", NULL, "(a{sv})", NULL, TARGET_TIMEOUT_MS, NULL, error);

      if (reply == NULL)
        return NULL;
      set_status (self, reply);
    }
  return g_steal_pointer (&self);
}

const char *
gprof_peer_translate (const char *description)
{
  return *description != '\0' ? _ (description) : "";
}

GPtrArray *
gprof_peer_describe_losses (GVariant *summary, const char *except)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GVariantIter) losses = NULL;
  const char *cause, *description;
  guint64 count;

  g_variant_lookup (summary, "losses", "a(stts)", &losses);
  while (losses != NULL && g_variant_iter_next (losses, "(&stt&s)", &cause, &count, NULL, &description))
    if (count > 0 && g_strcmp0 (cause, except) != 0)
      g_ptr_array_add (lines, g_strdup_printf ("%s (%" G_GUINT64_FORMAT "): %s", cause, count,
                                               gprof_peer_translate (description)));
  return lines;
}
