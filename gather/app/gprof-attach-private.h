#pragma once

#include <glib.h>

#include "libgprof/gprof-private.h"

/* For the preload module, on a guest's main thread: watches the default context and, if asked, joins the bus.
 * A later gprof_attach() still does its whole job. */
GPROF_PRIVATE void gprof_private_attach_guest (gboolean join_bus);
