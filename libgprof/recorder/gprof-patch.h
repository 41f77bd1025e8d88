#pragma once

/* Replaces a function pointer in a loaded module's static data. */

#include "signal/gprof-base.h"

/* Fails unless SLOT is static data that is writable, or was until the loader had relocated it. */
GPROF_RECORDER_API bool gprof_patch_pointer (void *slot, void *function);

/* Makes the module whose path contains MODULE call FUNCTION in place of the SYMBOL that it imports. */
bool gprof_patch_import (const char *module, const char *symbol, void *function);
