/* Speaks to ClickHouse over HTTP, and tells the failures that may pass from those that will not. */

#include "gprof-server-private.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

/* An older table takes the rows of a newer client. */
#define INSERT_PARAMETERS                                                                                    \
  "query=INSERT%20INTO%20" GPROF_FLEET_TABLE "%20FORMAT%20JSONEachRow&input_format_skip_unknown_fields=1"
/* Or a query that fails halfway would have answered 200 already. */
#define QUERY_PARAMETERS "wait_end_of_query=1"
#define MAX_COMPLAINT_BYTES 400
#define MAX_ANSWER_BYTES (256 << 20)
#define MAX_PAUSE_SECONDS 60
#define TIMEOUT_SECONDS 120

struct _GprofServer
{
  SoupSession *session;
  GUri *uri;
  char *authorization;
  int retries;
};

static gboolean
is_loopback (const char *host)
{
  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (host);

  return address != NULL ? g_inet_address_get_is_loopback (address) : g_str_equal (host, "localhost");
}

/* The messages leave the URL out, as it may hold a password. */
static GUri *
parse_url (const char *url, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (url, SOUP_HTTP_URI_FLAGS, NULL);
  const char *scheme = uri != NULL && *(g_uri_get_host (uri) ?: "") != '\0' ? g_uri_get_scheme (uri) : "";
  const char *problem;

  if (!g_str_equal (scheme, "https") && !g_str_equal (scheme, "http"))
    problem = _ ("The server’s URL must begin with https:// and a host");
  else if (g_uri_get_userinfo (uri) != NULL || strstr (g_uri_get_query (uri) ?: "", "password=") != NULL)
    problem = _ ("Other users can see a password in a URL; use --credentials or GPROF_FLEET_CREDENTIALS");
  else if (g_str_equal (scheme, "http") && !is_loopback (g_uri_get_host (uri)))
    problem = _ ("http:// is not encrypted, so it is only for localhost; use https://");
  else
    return g_steal_pointer (&uri);
  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, problem);
  return NULL;
}

static gboolean
load_credentials (GprofServer *self, const char *path, GError **error)
{
  g_autofree char *text = path == NULL ? g_strdup (g_getenv ("GPROF_FLEET_CREDENTIALS") ?: "") : NULL;

  if (path != NULL && !g_file_get_contents (path, &text, NULL, error))
    return FALSE;
  if (path == NULL && *text == '\0')
    return TRUE;

  gsize length = strcspn (text, "\r\n");
  if (memchr (text, ':', length) == NULL)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, _ ("%s must hold USER:PASSWORD"),
                   path ?: "GPROF_FLEET_CREDENTIALS");
      return FALSE;
    }

  g_autofree char *encoded = g_base64_encode ((const guchar *) text, length);
  self->authorization = g_strconcat ("Basic ", encoded, NULL);
  return TRUE;
}

static gboolean
load_certificates (GprofServer *self, const char *path, GError **error)
{
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  /* The database would take a file that it cannot read for an empty one. */
  g_autoptr (GTlsCertificate) first = g_tls_certificate_new_from_file (absolute, error);
  g_autoptr (GTlsDatabase) database = first != NULL ? g_tls_file_database_new (absolute, error) : NULL;

  if (database == NULL)
    {
      g_prefix_error (error, "%s: ", path);
      return FALSE;
    }
  soup_session_set_tls_database (self->session, database);
  return TRUE;
}

GprofServer *
gprof_server_new (const GprofServerOptions *options, GError **error)
{
  g_autoptr (GprofServer) self = g_new0 (GprofServer, 1);

  self->retries = options->retries;
  self->uri = parse_url (options->url, error);
  if (self->uri == NULL || !load_credentials (self, options->credentials, error))
    return NULL;

  self->session = soup_session_new_with_options ("user-agent", "gprofctl/" PACKAGE_VERSION, "timeout",
                                                 TIMEOUT_SECONDS, NULL);
  /* What is not encrypted must not leave the machine. */
  if (is_loopback (g_uri_get_host (self->uri)))
    soup_session_set_proxy_resolver (self->session, NULL);
  if (options->ca_file != NULL && !load_certificates (self, options->ca_file, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gprof_server_free (GprofServer *self)
{
  g_clear_object (&self->session);
  g_clear_pointer (&self->uri, g_uri_unref);
  g_free (self->authorization);
  g_free (self);
}

static SoupMessage *
make_message (GprofServer *self, const char *parameters, GBytes *body)
{
  g_autofree char *query = g_strjoin ("&", parameters, g_uri_get_query (self->uri), NULL);
  g_autoptr (GUri) uri = soup_uri_copy (self->uri, SOUP_URI_QUERY, query, SOUP_URI_NONE);
  SoupMessage *message = soup_message_new_from_uri (SOUP_METHOD_POST, uri);

  /* The rows and the password are for this server alone. */
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  soup_message_set_request_body_from_bytes (message, "text/plain", body);
  if (self->authorization != NULL)
    soup_message_headers_replace (soup_message_get_request_headers (message), "Authorization",
                                  self->authorization);
  return message;
}

/* Stops reading once it has more than LIMIT bytes. */
static GString *
exchange (GprofServer *self, SoupMessage *message, gsize limit, GError **error)
{
  g_autoptr (GInputStream) stream = soup_session_send (self->session, message, NULL, error);
  g_autoptr (GString) answer = g_string_new (NULL);
  char buffer[16384];
  gssize length = -1;

  while (stream != NULL && answer->len <= limit &&
         (length = g_input_stream_read (stream, buffer, sizeof buffer, NULL, error)) > 0)
    g_string_append_len (answer, buffer, length);
  return length >= 0 ? g_steal_pointer (&answer) : NULL;
}

/* ClickHouse answers 500 to most things, and begins its text with a code of its own. */
static GIOErrorEnum
classify (guint status, const char *answer)
{
  switch (g_str_has_prefix (answer, "Code: ") ? g_ascii_strtoll (answer + strlen ("Code: "), NULL, 10) : 0)
    {
    case 0:
      break;
    case 60: /* UNKNOWN_TABLE */
    case 81: /* UNKNOWN_DATABASE */
      return G_IO_ERROR_NOT_FOUND;
    case 164: /* READONLY */
    case 192: /* UNKNOWN_USER */
    case 193: /* WRONG_PASSWORD */
    case 194: /* REQUIRED_PASSWORD */
    case 195: /* IP_ADDRESS_NOT_ALLOWED */
    case 497: /* ACCESS_DENIED */
    case 516: /* AUTHENTICATION_FAILED */
      return G_IO_ERROR_PERMISSION_DENIED;
    case 159: /* TIMEOUT_EXCEEDED */
    case 201: /* QUOTA_EXPIRED */
    case 202: /* TOO_MANY_SIMULTANEOUS_QUERIES */
    case 209: /* SOCKET_TIMEOUT */
    case 210: /* NETWORK_ERROR */
    case 241: /* MEMORY_LIMIT_EXCEEDED */
    case 243: /* NOT_ENOUGH_SPACE */
    case 252: /* TOO_MANY_PARTS */
    case 279: /* ALL_CONNECTION_TRIES_FAILED */
      return G_IO_ERROR_BUSY;
    default:
      return G_IO_ERROR_INVALID_DATA;
    }
  if (status == 401 || status == 403)
    return G_IO_ERROR_PERMISSION_DENIED;
  if (status == 400 || status == 413 || status == 422)
    return G_IO_ERROR_INVALID_DATA;
  return status == 408 || status == 429 || status >= 500 ? G_IO_ERROR_BUSY : G_IO_ERROR_FAILED;
}

static void
set_refusal (GError **error, guint status, const char *answer)
{
  GIOErrorEnum code = classify (status, answer);
  g_autofree char *complaint =
      g_utf8_make_valid (answer, MIN (strcspn (answer, "\r\n"), MAX_COMPLAINT_BYTES));
  const char *summary =
      code == G_IO_ERROR_NOT_FOUND           ? _ ("The server lacks the table of schema.sql")
      : code == G_IO_ERROR_PERMISSION_DENIED ? _ ("The server refuses this user or password")
      : code == G_IO_ERROR_BUSY              ? _ ("The server is busy or out of order")
      : code == G_IO_ERROR_INVALID_DATA      ? _ ("The server rejects what was sent")
                                             : _ ("The server does not answer as ClickHouse does");

  g_set_error (error, G_IO_ERROR, code, "%s (HTTP %u): %s", summary, status,
               *complaint != '\0' && *complaint != '<' ? complaint : soup_status_get_phrase (status));
}

/* An answer of more than LIMIT bytes is a failure. */
static char *
post_once (GprofServer *self, SoupMessage *message, gsize limit, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GString) answer = exchange (self, message, MAX (limit, MAX_COMPLAINT_BYTES), &cause);

  if (answer == NULL)
    g_set_error (error, G_IO_ERROR,
                 g_error_matches (cause, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE) ? G_IO_ERROR_FAILED
                                                                                   : G_IO_ERROR_BUSY,
                 _ ("Cannot reach %s, port %d: %s"), g_uri_get_host (self->uri), g_uri_get_port (self->uri),
                 cause->message);
  else if (soup_message_get_status (message) != SOUP_STATUS_OK || answer->len > limit)
    set_refusal (error, soup_message_get_status (message), answer->str);
  else
    return g_string_free (g_steal_pointer (&answer), FALSE);
  return NULL;
}

static char *
post (GprofServer *self, const char *parameters, GBytes *body, gsize limit, GError **error)
{
  for (int attempt = 0;; attempt++)
    {
      g_autoptr (SoupMessage) message = make_message (self, parameters, body);
      g_autoptr (GError) failure = NULL;
      char *answer = post_once (self, message, limit, &failure);

      if (answer != NULL)
        return answer;

      const char *wish =
          soup_message_headers_get_one (soup_message_get_response_headers (message), "Retry-After");
      gint64 seconds = MAX (1 << MIN (attempt, 5), g_ascii_strtoll (wish ?: "", NULL, 10));
      if (!g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_BUSY) || attempt >= self->retries ||
          seconds > MAX_PAUSE_SECONDS)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return NULL;
        }
      /* Clients that failed together should not come back together. */
      g_usleep (seconds * g_random_int_range (G_USEC_PER_SEC, G_USEC_PER_SEC * 3 / 2));
    }
}

gboolean
gprof_server_insert (GprofServer *self, GBytes *rows, GError **error)
{
  /* ClickHouse says nothing. A page is someone else's, such as a network's log-in form. */
  g_autofree char *answer = post (self, INSERT_PARAMETERS, rows, 0, error);

  return answer != NULL;
}

char *
gprof_server_query (GprofServer *self, const char *sql, GError **error)
{
  g_autoptr (GBytes) body = g_bytes_new (sql, strlen (sql));

  return post (self, QUERY_PARAMETERS, body, MAX_ANSWER_BYTES, error);
}
