#pragma once

#include <gio/gio.h>

/* The files that one server has accepted. Forgetting one costs only a second upload. */
typedef struct _GprofSentFiles GprofSentFiles;

GprofSentFiles *gprof_sent_files_open (const char *url, GError **error);
void gprof_sent_files_free (GprofSentFiles *self);

/* A line that changes when the file at PATH does. */
char *gprof_stamp_file (const char *path);
gboolean gprof_sent_files_has (GprofSentFiles *self, const char *stamp);
gboolean gprof_sent_files_add (GprofSentFiles *self, const char *stamp, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofSentFiles, gprof_sent_files_free)
