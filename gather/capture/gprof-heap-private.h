#pragma once

#include <glib.h>

/* Returns to the system the pages that this thread has freed, which malloc would keep for a next capture that
 * may never come. */
void gprof_heap_release (void);

/* Keeps what this thread allocates within reach of the above, for as long as the result is held. */
GPtrArray *gprof_heap_isolate (void);
