#pragma once

#include "gprof-cli-bus.h"

/* Returns what EXPORTER has written, and prints its losses and warnings. It empties OPTIONS. Ctrl-C cancels
 * it. */
GInputStream *gprof_peer_capture (const GprofPeer *self, const char *exporter, GVariantDict *options,
                                  GError **error);
