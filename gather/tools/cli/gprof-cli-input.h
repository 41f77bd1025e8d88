#pragma once

#include "gprof-cli.h"

/* Reads the profile that a FILE operand names; - is standard input. */
GprofProfile *gprof_cli_read_profile (const char *operand, GError **error);

/* The same, for a command that writes the profile again: it also says what reading leaves behind. */
GprofProfile *gprof_cli_read_profile_to_rewrite (const char *operand, GError **error);
