#pragma once

#include <glib.h>

/* Symbols are hidden unless a macro that names their first release exports them. */
#define GPROF_AVAILABLE_IN_1_0 __attribute__ ((visibility ("default"))) extern
