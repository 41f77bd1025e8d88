#pragma once

/* Other profilers, switched on and off in the calling process. Both are asked for 1 kHz. */

#include <glib.h>

/* gperftools' CPU profiler. */
void peer_start_gperftools (void);
void peer_stop_gperftools (void);

/* "perf record --call-graph dwarf", which attaches at the first start, and ends with this process. */
void peer_start_perf (void);
void peer_stop_perf (void);
/* The CPU time of perf's own process so far. */
double peer_get_perf_cpu_ms (void);
