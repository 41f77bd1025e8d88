/* The methods, property and signals of the profiler's D-Bus object. */

#include "gprof-bus-object-private.h"

#include <gio/gunixfdlist.h>
#include <glib/gi18n-lib.h>

#include "gather/capture/gprof-capture-private.h"
#include "gather/capture/gprof-store-private.h"
#include "gather/capture/gprof-summary-private.h"
#include "gather/export/gprof-plugins-private.h"
#include "gprof-bus-access-private.h"
#include "gprof-error.h"
#include "gprof-gather.h"
#include "gprof-session-bus-private.h"
#include "libgprof/gprof-profiler-private.h"

#define MAX_ARGUMENTS_SIZE (64 << 10)
#define REASON "request"

typedef struct
{
  GDBusConnection *connection;
  guint registration;
  /* Two applications in one process share a connection. */
  guint n_users;
} Endpoint;

typedef struct
{
  GDBusMethodInvocation *invocation;
  guint caller_watch;
} CaptureCall;

static const guchar interface_xml[] = {
#include "gather/bus/gprof-interface-xml.h"
  0
};

/* Only the bus thread changes these, and others read them under the lock. */
static GMutex lock;
static GSList *endpoints;
static GprofState emitted_state;

static void
emit_everywhere (const char *interface, const char *signal, GVariant *arguments)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (arguments);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  for (const GSList *link = endpoints; link != NULL; link = link->next)
    g_dbus_connection_emit_signal (((Endpoint *) link->data)->connection, NULL, GPROF_BUS_PATH, interface,
                                   signal, owned, NULL);
}

void
gprof_bus_object_emit_captured (const char *path, const char *reason)
{
  g_autofree char *text = g_utf8_make_valid (path, -1);

  emit_everywhere (GPROF_BUS_INTERFACE, "Captured", g_variant_new ("(ss)", text, reason));
}

void
gprof_bus_object_emit_state (void)
{
  GprofState state = gprof_profiler_get_state (gprof_profiler_get_default ());

  if (state == emitted_state)
    return;
  emitted_state = state;
  emit_everywhere (
      "org.freedesktop.DBus.Properties", "PropertiesChanged",
      g_variant_new_parsed ("(%s, {'State': <%s>}, @as [])", GPROF_BUS_INTERFACE, gprof_name_state (state)));
}

static void
return_error (GDBusMethodInvocation *invocation, const GError *error)
{
  g_autofree char *message = g_utf8_make_valid (error->message, -1);
  /* Registering names for GIO's errors would change how the host's own go over the bus. */
  g_autofree char *name =
      error->domain == GPROF_ERROR || error->domain == G_DBUS_ERROR
          ? g_dbus_error_encode_gerror (error)
          : g_strconcat (GPROF_BUS_ERROR_PREFIX, error->domain == G_IO_ERROR ? "Io" : "Failed", NULL);

  g_dbus_method_invocation_return_dbus_error (invocation, name, message);
}

static void
return_one (GDBusMethodInvocation *invocation, GVariant *value)
{
  g_dbus_method_invocation_return_value (invocation, g_variant_new_tuple (&value, 1));
}

static void
emit_progress (const char *stage, double fraction, gpointer data)
{
  GDBusMethodInvocation *invocation = ((CaptureCall *) data)->invocation;

  g_dbus_connection_emit_signal (
      g_dbus_method_invocation_get_connection (invocation), NULL, GPROF_BUS_PATH, GPROF_BUS_INTERFACE,
      "CaptureProgress",
      g_variant_new ("(ssd)", g_dbus_method_invocation_get_sender (invocation), stage, fraction), NULL);
}

static void
answer_capture (const GprofCaptureResult *result, gpointer data)
{
  g_autofree CaptureCall *call = data;

  g_clear_handle_id (&call->caller_watch, g_bus_unwatch_name);
  if (result->error != NULL)
    return_error (call->invocation, result->error);
  else if (result->path == NULL)
    return_one (call->invocation, result->summary);
  else
    {
      gprof_bus_object_emit_captured (result->path, REASON);
      return_one (call->invocation, g_variant_new_string (result->path));
    }
}

static void
cancel_capture (GDBusConnection *connection, const char *name, gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
}

static void
start_capture (GDBusMethodInvocation *invocation, GprofCaptureRequest *request)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  CaptureCall *call = g_new (CaptureCall, 1);

  call->invocation = invocation;
  call->caller_watch = g_bus_watch_name_on_connection (
      g_dbus_method_invocation_get_connection (invocation), g_dbus_method_invocation_get_sender (invocation),
      G_BUS_NAME_WATCHER_FLAGS_NONE, NULL, cancel_capture, g_object_ref (cancellable), g_object_unref);
  request->cancellable = cancellable;
  request->progress = emit_progress;
  request->done = answer_capture;
  request->data = call;
  gprof_capture_start (request);
}

/* Each handler either answers, now or later, or sets ERROR. */

static void
handle_capture (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  g_autofree char *folder = gprof_store_build_cache_path ();
  g_autoptr (GVariant) options = g_variant_get_child_value (arguments, 1);
  GprofCaptureRequest request = {
    .target = GPROF_CAPTURE_TO_FOLDER, .folder = folder, .reason = REASON, .options = options
  };

  g_variant_get_child (arguments, 0, "&s", &request.exporter);
  if (!g_utf8_validate (folder, -1, NULL) || !g_path_is_absolute (folder))
    g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_UNAVAILABLE,
                         _ ("The cache folder’s path is not absolute or not UTF-8; use CaptureToFd"));
  else if (gprof_capture_check_room (error))
    start_capture (invocation, &request);
}

static void
handle_capture_to_fd (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  GUnixFDList *list = g_dbus_message_get_unix_fd_list (g_dbus_method_invocation_get_message (invocation));
  g_autoptr (GVariant) options = g_variant_get_child_value (arguments, 2);
  GprofCaptureRequest request = { .target = GPROF_CAPTURE_TO_FD, .options = options };
  gint32 handle;

  g_variant_get (arguments, "(&sha{sv})", &request.exporter, &handle, NULL);
  if (list == NULL || handle < 0 || handle >= g_unix_fd_list_get_length (list))
    g_set_error_literal (error, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                         _ ("No descriptor came with the call"));
  else if (gprof_capture_check_room (error))
    {
      /* The invocation keeps it open. */
      request.fd = g_unix_fd_list_peek_fds (list, NULL)[handle];
      start_capture (invocation, &request);
    }
}

static void
answer_control (GDBusMethodInvocation *invocation, gboolean succeeded)
{
  gprof_bus_object_emit_state ();
  if (succeeded)
    g_dbus_method_invocation_return_value (invocation, NULL);
}

static void
handle_start (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  g_autoptr (GVariant) options = g_variant_get_child_value (arguments, 0);

  answer_control (invocation,
                  gprof_profiler_start_with_options (gprof_profiler_get_default (), options, error));
}

static void
handle_stop (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  answer_control (invocation, gprof_profiler_stop (gprof_profiler_get_default (), error));
}

static void
handle_pause (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  answer_control (invocation, gprof_profiler_pause (gprof_profiler_get_default (), error));
}

static void
handle_resume (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  answer_control (invocation, gprof_profiler_resume (gprof_profiler_get_default (), error));
}

static void
add_exporter (const GprofExporterInfo *info, gpointer list)
{
  g_variant_builder_add (list, "(sss)", info->name, gprof_exporter_get_title (info), info->suffix);
}

/* Here rather than on the worker, so that it is answered during an export. */
static void
handle_list_exporters (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  GVariantBuilder list;

  g_variant_builder_init (&list, G_VARIANT_TYPE ("a(sss)"));
  gprof_foreach_exporter (add_exporter, &list);
  return_one (invocation, g_variant_builder_end (&list));
}

static void
handle_get_memory_report (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  g_autoptr (GVariant) report = gprof_profiler_dup_memory_report (gprof_profiler_get_default ());

  return_one (invocation, report);
}

static void
handle_get_status (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  static char *instance;

  if (instance == NULL)
    instance =
        g_strdup (g_dbus_connection_get_unique_name (g_dbus_method_invocation_get_connection (invocation)));
  return_one (invocation, gprof_summarize_profiler (instance));
}

static GVariant *
get_state (void)
{
  return g_variant_new_string (gprof_name_state (gprof_profiler_get_state (gprof_profiler_get_default ())));
}

/* GDBus has checked the property's name, and State is the only one. */
static void
handle_get (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  return_one (invocation, g_variant_new_variant (get_state ()));
}

static void
handle_get_all (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error)
{
  return_one (invocation, g_variant_new_parsed ("{'State': %v}", get_state ()));
}

static const struct
{
  const char *name;
  void (*handle) (GDBusMethodInvocation *invocation, GVariant *arguments, GError **error);
} methods[] = {
  { "Start", handle_start },
  { "Stop", handle_stop },
  { "Pause", handle_pause },
  { "Resume", handle_resume },
  { "Capture", handle_capture },
  { "CaptureToFd", handle_capture_to_fd },
  { "ListExporters", handle_list_exporters },
  { "GetMemoryReport", handle_get_memory_report },
  { "GetStatus", handle_get_status },
  { "Get", handle_get },
  { "GetAll", handle_get_all },
};

static void
call_method (GDBusConnection *connection, const char *sender, const char *path, const char *interface,
             const char *method, GVariant *arguments, GDBusMethodInvocation *invocation, gpointer unused)
{
  g_autoptr (GError) error = NULL;

  if (gprof_bus_check_caller (connection, sender, &error) &&
      g_variant_get_size (arguments) > MAX_ARGUMENTS_SIZE)
    g_set_error (&error, GPROF_ERROR, GPROF_ERROR_LIMIT, _ ("A call’s arguments are limited to %d KiB"),
                 MAX_ARGUMENTS_SIZE >> 10);

  for (guint i = 0; i < G_N_ELEMENTS (methods) && error == NULL; i++)
    if (g_str_equal (method, methods[i].name))
      {
        methods[i].handle (invocation, arguments, &error);
        break;
      }
  if (error != NULL)
    return_error (invocation, error);
}

static GDBusInterfaceInfo *
get_interface (void)
{
  static GDBusNodeInfo *node;

  if (node == NULL)
    {
      gprof_register_bus_errors ();
      node = g_dbus_node_info_new_for_xml ((const char *) interface_xml, NULL);
    }
  return node->interfaces[0];
}

static Endpoint *
find_endpoint (GDBusConnection *connection)
{
  for (const GSList *link = endpoints; link != NULL; link = link->next)
    if (((Endpoint *) link->data)->connection == connection)
      return link->data;
  return NULL;
}

void
gprof_bus_object_export (GDBusConnection *connection)
{
  /* Without get_property, reading State also comes through call_method and its check of the caller. */
  static const GDBusInterfaceVTable vtable = { .method_call = call_method };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Endpoint *endpoint = find_endpoint (connection);

  if (endpoint == NULL)
    {
      endpoint = g_new0 (Endpoint, 1);
      endpoint->connection = g_object_ref (connection);
      endpoint->registration = g_dbus_connection_register_object (
          connection, GPROF_BUS_PATH, get_interface (), &vtable, NULL, NULL, NULL);
      if (endpoints == NULL)
        emitted_state = gprof_profiler_get_state (gprof_profiler_get_default ());
      endpoints = g_slist_prepend (endpoints, endpoint);
    }
  endpoint->n_users++;
}

void
gprof_bus_object_unexport (GDBusConnection *connection)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  Endpoint *endpoint = find_endpoint (connection);

  if (--endpoint->n_users > 0)
    return;
  endpoints = g_slist_remove (endpoints, endpoint);
  g_dbus_connection_unregister_object (connection, endpoint->registration);
  g_object_unref (endpoint->connection);
  g_free (endpoint);
}
