#pragma once

#include <gio/gio.h>

#include "gprof-version.h"

G_BEGIN_DECLS

GPROF_AVAILABLE_IN_1_0 void gprof_attach (GApplication *app);

#ifndef __GI_SCANNER__
#ifdef GPROF_DISABLE
#define gprof_attach(app) ((void) sizeof ((gprof_attach) (app), 0))
#endif
#endif

G_END_DECLS
