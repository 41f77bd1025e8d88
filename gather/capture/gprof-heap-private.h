#pragma once

#include <glib.h>

/* Returns to the system the pages that this thread has freed, which malloc would keep for a next capture that
 * may never come. */
void gprof_heap_release (void);

/* Keeps what this thread allocates next within reach of the above. Adds to BLOCKS what has to be held for
 * that, and freed with g_free(). */
void gprof_heap_isolate (GPtrArray *blocks);
