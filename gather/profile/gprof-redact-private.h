#pragma once

#include "gprof-profile.h"

/* Copies PROFILE for a public bug report: without arguments, home paths, the host name and marker text, and
 * with its ids hashed. Samples, times and names stay. Returns NULL if memory is refused. */
GprofProfile *gprof_redact (GprofProfile *profile);
