#pragma once

/* The children of an application that has set GprofProfiler:follow-children. */

#include "gprof-collector-private.h"

/* Adds their rings, if there are any, as gprof_collector_copy() does. */
void gprof_children_copy (GprofRecording *recording, gint64 since, gint64 until);

/* The bytes that the rings of dead children take. */
gsize gprof_children_get_size (void);
