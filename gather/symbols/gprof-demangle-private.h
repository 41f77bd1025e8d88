#pragma once

#include <glib.h>

/* Whether NAME is spelled as a compiler of C++, Rust, D or Fortran spells names for the linker. */
gboolean gprof_name_is_mangled (const char *name);

/* Returns the qualified name without parameters or return type, or NULL if NAME cannot be demangled. */
char *gprof_demangle (const char *name);
