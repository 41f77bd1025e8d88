#pragma once

#include <gio/gio.h>

/* Writes to a descriptor that may be a stranger's. Unlike GUnixOutputStream it raises no signal, and it can
 * give up on a reader that has stopped without making the descriptor non-blocking for its owner. After one
 * failure every write fails, so an exporter that overlooks an error cannot leave a hole in its output. */
#define GPROF_TYPE_FD_STREAM (gprof_fd_stream_get_type ())
G_DECLARE_FINAL_TYPE (GprofFdStream, gprof_fd_stream, GPROF, FD_STREAM, GOutputStream)

/* FD stays the caller's. NAME is for messages. TIMEOUT is in seconds, or 0 to wait for ever. CANCELLABLE ends
 * any write, whichever one the write itself was given. */
GprofFdStream *gprof_fd_stream_new (int fd, const char *name, int timeout, GCancellable *cancellable,
                                    GError **error);

/* Fails if any write did. */
gboolean gprof_fd_stream_check (GprofFdStream *self, GError **error);

/* Sets ERROR to say that NAME cannot be written because of the errno CODE, and returns FALSE. */
gboolean gprof_set_write_error (GError **error, const char *name, int code);

/* The path by which this thread reaches FD. */
char *gprof_build_fd_path (int fd);
