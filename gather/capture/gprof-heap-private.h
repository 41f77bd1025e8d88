#pragma once

/* Returns to the system the pages that this thread has freed, which malloc would keep for a next capture that
 * may never come. */
void gprof_heap_release (void);
