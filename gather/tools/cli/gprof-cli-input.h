#pragma once

#include "gprof-cli.h"

/* Reads the profile that a FILE operand names; - is standard input. */
GprofProfile *gprof_cli_read_profile (const char *operand, GError **error);

/* The same, for a command that writes the profile again: it also says what reading leaves behind. */
GprofProfile *gprof_cli_read_profile_to_rewrite (const char *operand, GError **error);

/* The options of the commands that can name a saved profile's frames. */
/* clang-format off */
#define GPROF_CLI_SYMBOL_ENTRIES(folders, use_debuginfod) \
  { "debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (folders), \
    N_ ("Symbolicate, also with debug files or unpacked debug packages in DIR; may be repeated"), \
    N_ ("DIR") }, \
  { "debuginfod", 0, 0, G_OPTION_ARG_NONE, (use_debuginfod), \
    N_ ("Symbolicate, also from the servers in DEBUGINFOD_URLS") }
/* clang-format on */
gboolean gprof_cli_check_debug_dirs (char **folders, GError **error);
