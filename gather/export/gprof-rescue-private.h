#pragma once

#include "gprof-profile.h"

/* For a profile that could not be written where it was wanted, as its run may be hard to repeat. Saves it in
 * a new temporary folder, and returns a sentence that says where, or NULL. */
char *gprof_rescue_profile (GprofProfile *profile);
