#pragma once

#include "gather/gprof-monitor-private.h"
#include "gprof-profile.h"
#include "libgprof/gprof-private.h"

/* Reads Gecko JSON that libgprof wrote, plain or gzipped. Errors name FILE. Progress is in the stage
 * "decode".
 */
GPROF_PRIVATE GprofProfile *gprof_private_read_profile (GFile *file, const GprofMonitor *monitor,
                                                        GError **error);
GPROF_PRIVATE GprofProfile *
gprof_private_read_profile_from_stream (GInputStream *stream, const GprofMonitor *monitor, GError **error);

/* Whether the file that PROFILE was read from has source text in it, which a profile cannot hold. */
GPROF_PRIVATE gboolean gprof_private_read_skipped_sources (GprofProfile *profile);
