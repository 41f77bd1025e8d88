#pragma once

#include "gprof-demangle-private.h"

/* Turns a linker's name into the function's: demangled, without parameters, version or compiler's suffix. */
char *gprof_name_clean (const char *name);

/* The length of NAME without its version and without the suffix that marks a piece or copy of a function. */
gsize gprof_name_get_whole_length (const char *name);
gboolean gprof_name_is_piece (const char *name);

/* Of two names for the same code, the one with fewer is the one that programmers write. */
static inline gsize
gprof_name_count_underscores (const char *name)
{
  return gprof_name_is_mangled (name) ? 0 : strspn (name, "_");
}
