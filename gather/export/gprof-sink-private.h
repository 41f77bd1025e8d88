#pragma once

#include "gprof-export-private.h"

/* Where a profile is written. A file appears under its name only on commit; until then, and after any
 * failure, an older file of that name is untouched. */
typedef struct _GprofSink GprofSink;

/* A write that makes no progress for this many seconds fails. */
#define GPROF_SINK_TIMEOUT 10

#define GPROF_COMPRESSED_SUFFIX ".gz"

gboolean gprof_is_compressed_name (const char *file_name);

/* Use it in place of g_file_new_for_path(), which loads GVfs. That connects to the session bus, has a daemon
 * started, starts threads and ignores SIGPIPE. */
GFile *gprof_local_file_new (const char *path);

typedef enum
{
  GPROF_SINK_DEFAULT = 0,
  GPROF_SINK_COMPRESS = 1 << 0,
  /* Waits for a reader for ever, as a command should when piped into a pager. */
  GPROF_SINK_PATIENT = 1 << 1,
} GprofSinkFlags;

GprofSink *gprof_sink_new_for_file (GFile *file, GprofSinkFlags flags, GCancellable *cancellable,
                                    GError **error);
/* FD stays the caller's, with its flags unchanged. NAME is for messages. */
GprofSink *gprof_sink_new_for_fd (int fd, const char *name, GprofSinkFlags flags, GCancellable *cancellable,
                                  GError **error);
void gprof_sink_free (GprofSink *self);

GOutputStream *gprof_sink_get_stream (GprofSink *self);
gboolean gprof_sink_commit (GprofSink *self, GError **error);

/* Finds out whether FILE could be written, and leaves no trace. */
gboolean gprof_sink_check_file (GFile *file, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofSink, gprof_sink_free)
