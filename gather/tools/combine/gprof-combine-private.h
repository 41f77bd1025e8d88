#pragma once

#include "gprof-profile.h"

/* Puts one or more profiles on one time line. A process that is in several appears once, with all that any
 * of them holds and nothing twice. It fails when they are too far apart in time. */
GprofProfile *gprof_combine (GprofProfile *const *profiles, guint n_profiles, GError **error);
