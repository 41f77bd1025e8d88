#pragma once

#include <gio/gio.h>

#include "libgprof/gprof-private.h"

/* Writes to a descriptor that may be a stranger's. Unlike GUnixOutputStream it raises no signal, and it can
 * give up on a reader that has stopped without making the descriptor non-blocking for its owner. After one
 * failure every write fails, so an exporter that overlooks an error cannot leave a hole in its output. */

/* FD stays the caller's. NAME is for messages. TIMEOUT is in seconds, or 0 to wait for ever. CANCELLABLE ends
 * any write, whichever one the write itself was given. */
GPROF_PRIVATE GOutputStream *gprof_private_fd_stream_new (int fd, const char *name, int timeout,
                                                          GCancellable *cancellable, GError **error);

/* Fails if STREAM is one of these, and any write failed. */
GPROF_PRIVATE gboolean gprof_private_fd_stream_check (GOutputStream *stream, GError **error);
