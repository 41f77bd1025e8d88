#pragma once

#include <glib.h>

#include "gprof-private.h"

/* The path of NAME in libgprof-1/ beside the library, wherever the tree was moved to. */
GPROF_PRIVATE char *gprof_private_build_library_path (const char *name);

/* Binds our text domain. Call it before the first message of any entry point. */
GPROF_PRIVATE void gprof_private_init_i18n (void);
