#pragma once

#include <gio/gio.h>

/* Serves one file once, on loopback and under a path that cannot be guessed, to pages from one origin. */
typedef struct _GprofFileServer GprofFileServer;

GprofFileServer *gprof_file_server_new (GFile *file, const char *origin, GError **error);
void gprof_file_server_free (GprofFileServer *self);
const char *gprof_file_server_get_url (GprofFileServer *self);

/* Returns whether the whole file was sent within TIMEOUT_MS. */
gboolean gprof_file_server_run (GprofFileServer *self, guint timeout_ms);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofFileServer, gprof_file_server_free)
