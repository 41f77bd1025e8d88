#pragma once

#include <glib.h>

/* The method at OFFSET in the structure of SIZE bytes that TYPE declares, or NULL if it is not known. */
char *gprof_name_slot (const char *type, guint size, guint offset);
