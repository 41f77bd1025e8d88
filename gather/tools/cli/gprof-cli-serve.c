/* Serves one file once on loopback, for a web viewer. */

#include "gprof-cli-serve.h"

#include <sys/random.h>

#define MAX_REQUEST_SIZE 16384
/* Browsers open spare connections and leave them silent, so each has a thread and a time limit. */
#define MAX_CONNECTIONS 16
#define SILENCE_SECONDS 30

/* The service owns this, since its threads may outlive our reference to it. */
struct _GprofFileServer
{
  GSocketService *service;
  GFile *file;
  char *origin;
  char *path;
  char *url;
  int is_sent;
};

static void
destroy (gpointer data)
{
  GprofFileServer *self = data;

  g_object_unref (self->file);
  g_free (self->origin);
  g_free (self->path);
  g_free (self->url);
  g_free (self);
}

/* Returns the method, the path and the rest of the request, or NULL. */
static GStrv
read_request (GInputStream *input)
{
  char request[MAX_REQUEST_SIZE] = "";

  for (gsize length = 0; strstr (request, "\r\n\r\n") == NULL;)
    {
      gssize n_read = g_input_stream_read (input, request + length, sizeof request - 1 - length, NULL, NULL);

      if (n_read <= 0)
        return NULL;
      length += n_read;
    }
  return g_strsplit (request, " ", 3);
}

static gboolean
send_head (const GprofFileServer *self, GOutputStream *output, const char *status, goffset length)
{
  return g_output_stream_printf (output, NULL, NULL, NULL,
                                 "HTTP/1.1 %s\r\n"
                                 "Access-Control-Allow-Origin: %s\r\n"
                                 "Access-Control-Allow-Private-Network: true\r\n"
                                 "Cache-Control: no-store\r\n"
                                 "Connection: close\r\n"
                                 "Content-Type: application/octet-stream\r\n"
                                 "Content-Length: %" G_GOFFSET_FORMAT "\r\n\r\n",
                                 status, self->origin, length);
}

static void
send_file (GprofFileServer *self, GOutputStream *output)
{
  g_autoptr (GFileInputStream) input = g_file_read (self->file, NULL, NULL);
  g_autoptr (GFileInfo) info =
      input != NULL ? g_file_input_stream_query_info (input, G_FILE_ATTRIBUTE_STANDARD_SIZE, NULL, NULL)
                    : NULL;

  if (info == NULL)
    send_head (self, output, "410 Gone", 0);
  else if (send_head (self, output, "200 OK", g_file_info_get_size (info)) &&
           g_output_stream_splice (output, G_INPUT_STREAM (input), G_OUTPUT_STREAM_SPLICE_NONE, NULL, NULL) >=
               0)
    {
      g_atomic_int_set (&self->is_sent, TRUE);
      g_main_context_wakeup (NULL);
    }
}

static gboolean
answer (GThreadedSocketService *service, GSocketConnection *connection, GObject *source, gpointer data)
{
  GprofFileServer *self = data;
  GOutputStream *output = g_io_stream_get_output_stream (G_IO_STREAM (connection));

  g_socket_set_timeout (g_socket_connection_get_socket (connection), SILENCE_SECONDS);

  g_auto (GStrv) request = read_request (g_io_stream_get_input_stream (G_IO_STREAM (connection)));
  if (request == NULL || g_strv_length (request) < 3)
    send_head (self, output, "400 Bad Request", 0);
  else if (!g_str_equal (request[1], self->path) || g_atomic_int_get (&self->is_sent))
    send_head (self, output, "404 Not Found", 0);
  else if (g_str_equal (request[0], "GET"))
    send_file (self, output);
  else
    send_head (self, output, g_str_equal (request[0], "OPTIONS") ? "200 OK" : "405 Method Not Allowed", 0);
  return TRUE;
}

GprofFileServer *
gprof_file_server_new (GFile *file, const char *origin, GError **error)
{
  g_autoptr (GSocketService) service = g_threaded_socket_service_new (MAX_CONNECTIONS);
  g_autoptr (GSocketAddress) loopback = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;
  g_autofree char *name = g_file_get_basename (file);
  guint64 secret[2];

  if (getrandom (secret, sizeof secret, 0) != sizeof secret)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror (errno));
      return NULL;
    }
  if (!g_socket_listener_add_address (G_SOCKET_LISTENER (service), loopback, G_SOCKET_TYPE_STREAM,
                                      G_SOCKET_PROTOCOL_TCP, NULL, &bound, error))
    return NULL;

  GprofFileServer *self = g_new0 (GprofFileServer, 1);
  self->file = g_object_ref (file);
  self->origin = g_strdup (origin);
  /* Viewers show the name, and some decode the address once more than others. */
  g_strcanon (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
  self->path = g_strdup_printf ("/%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x/%s", secret[0],
                                secret[1], name);
  self->url = g_strdup_printf ("http://127.0.0.1:%u%s",
                               g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound)), self->path);
  self->service = g_steal_pointer (&service);
  g_object_set_data_full (G_OBJECT (self->service), "gprof-file-server", self, destroy);
  g_signal_connect (self->service, "run", G_CALLBACK (answer), self);
  return self;
}

void
gprof_file_server_free (GprofFileServer *self)
{
  g_socket_service_stop (self->service);
  g_socket_listener_close (G_SOCKET_LISTENER (self->service));
  g_object_unref (self->service);
}

const char *
gprof_file_server_get_url (GprofFileServer *self)
{
  return self->url;
}

static void
set_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;
}

gboolean
gprof_file_server_run (GprofFileServer *self, guint timeout_ms)
{
  gboolean is_late = FALSE;
  guint timeout = g_timeout_add_once (timeout_ms, set_flag, &is_late);

  while (!is_late && !g_atomic_int_get (&self->is_sent))
    g_main_context_iteration (NULL, TRUE);
  if (!is_late)
    g_source_remove (timeout);
  return g_atomic_int_get (&self->is_sent);
}
