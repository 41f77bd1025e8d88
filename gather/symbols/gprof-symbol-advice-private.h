#pragma once

#include "gprof-profile.h"

/* The key of the warning note. */
#define GPROF_MISSING_SYMBOLS_KEY "missing-symbols"

/* Says which of PROFILE's libraries lack symbols and how to get them, or returns NULL if none does.
 * N_UNNAMED has, for each library, how many of its addresses have no name, and IS_GONE whether the names
 * that it has came from memory. */
char *gprof_advise_on_symbols (GprofProfile *profile, const guint32 *n_unnamed, const gboolean *is_gone);
