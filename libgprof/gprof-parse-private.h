#pragma once

#include <glib.h>

#include "gprof-private.h"

/* These read quantities as people type them: 16M, 16 MiB, 0.5s, 500µs. */
GPROF_PRIVATE gboolean gprof_private_parse_size (const char *text, guint64 *bytes, GError **error);
GPROF_PRIVATE gboolean gprof_private_parse_duration (const char *text, gint64 *nanoseconds, GError **error);
