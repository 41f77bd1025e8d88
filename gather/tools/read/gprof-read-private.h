#pragma once

#include "gather/profile/gprof-monitor-private.h"
#include "gprof-profile.h"

/* Reads Gecko JSON that libgprof wrote, plain or gzipped. Errors name FILE. Progress is in the stage
 * "decode".
 */
GprofProfile *gprof_read_profile (GFile *file, const GprofMonitor *monitor, GError **error);
GprofProfile *gprof_read_profile_from_stream (GInputStream *stream, const GprofMonitor *monitor,
                                              GError **error);

/* Whether the file that PROFILE was read from has source text in it, which a profile cannot hold. */
gboolean gprof_read_skipped_sources (GprofProfile *profile);
