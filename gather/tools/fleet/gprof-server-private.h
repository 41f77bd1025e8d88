#pragma once

#include <gio/gio.h>

#define GPROF_FLEET_TABLE "gprof_stalls"

/* ClickHouse's HTTP interface, or a proxy in front of it. */
typedef struct _GprofServer GprofServer;

typedef struct
{
  char *url;
  /* A file with USER:PASSWORD, or NULL for the variable GPROF_FLEET_CREDENTIALS. */
  char *credentials;
  /* A file with the certificates to trust, or NULL for the system's. */
  char *ca_file;
  int retries;
} GprofServerOptions;

GprofServer *gprof_server_new (const GprofServerOptions *options, GError **error);
void gprof_server_free (GprofServer *self);

/* These try again after a failure that may pass. G_IO_ERROR_INVALID_DATA means that the server works, and
 * objects to this request. ROWS are lines of JSON, and the answer to SQL is text. */
gboolean gprof_server_insert (GprofServer *self, GBytes *rows, GError **error);
char *gprof_server_query (GprofServer *self, const char *sql, GError **error);

static inline void
gprof_server_options_clear (GprofServerOptions *self)
{
  g_free (self->url);
  g_free (self->credentials);
  g_free (self->ca_file);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofServerOptions, gprof_server_options_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofServer, gprof_server_free)
