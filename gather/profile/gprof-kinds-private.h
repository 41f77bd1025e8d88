#pragma once

#include <glib.h>

/* LIST is NULL, or patterns between spaces. A pattern may begin or end with a star. */
gboolean gprof_name_is_listed (const char *list, const char *name, gsize name_length);
