#pragma once

#include <glib.h>

/* Shows an exported file in the viewer that fits it, and says where. A web viewer fetches the file from
 * this process, so the call returns when it has, or fails when it has not after some minutes. */
gboolean gprof_cli_open_in_viewer (const char *path, GError **error);
