#pragma once

#include <gio/gio.h>

#include "gprof-version.h"

G_BEGIN_DECLS

GPROF_AVAILABLE_IN_1_0 void gprof_attach (GApplication *app);

G_END_DECLS
