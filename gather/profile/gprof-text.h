#pragma once

#include "gprof-version.h"

G_BEGIN_DECLS

GPROF_AVAILABLE_IN_1_1 gboolean gprof_unichar_is_unsafe (gunichar character);
GPROF_AVAILABLE_IN_1_1 char *gprof_escape_text (const char *text, const char *separators);

G_END_DECLS
