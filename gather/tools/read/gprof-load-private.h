#pragma once

#include <gio/gio.h>

/* The rest of STREAM as UTF-8 without a byte-order mark, whether or not it is gzipped or UTF-16. A NUL
 * follows it. */
char *gprof_load_text (GInputStream *stream, gsize *length, GCancellable *cancellable, GError **error);
