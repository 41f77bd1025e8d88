#pragma once

#include <stdint.h>

#include "signal/gprof-base.h"

/* These read quantities as people type them, in any locale. Each returns NULL, or says what is wrong with
 * TEXT in a sentence for gettext. */
GPROF_RECORDER_API const char *gprof_units_parse_size (const char *text, uint64_t *bytes);
GPROF_RECORDER_API const char *gprof_units_parse_duration (const char *text, int64_t *nanoseconds);
