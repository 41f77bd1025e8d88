/* Takes the place of gprof-server.c in a build without libsoup. */

#include <glib/gi18n-lib.h>

#include "gprof-server-private.h"

GprofServer *
gprof_server_new (const GprofServerOptions *options, GError **error)
{
  g_set_error_literal (
      error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
      _ ("This gprofctl cannot reach a server: build it with libsoup 3 and -Dfleet=enabled"));
  return NULL;
}

void
gprof_server_free (GprofServer *self)
{
}

gboolean
gprof_server_insert (GprofServer *self, GBytes *rows, GError **error)
{
  g_return_val_if_reached (FALSE);
}

char *
gprof_server_query (GprofServer *self, const char *sql, GError **error)
{
  g_return_val_if_reached (NULL);
}
