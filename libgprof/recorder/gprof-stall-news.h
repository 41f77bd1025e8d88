#pragma once

#include "signal/gprof-base.h"

/* Lets a reader in this process sleep until the header's stall changes. It counts the news, reads the header,
 * and then waits for the count to pass, or for TIMEOUT unless that is INT64_MAX. */
GPROF_RECORDER_API uint32_t gprof_stalls_count_news (void);
GPROF_RECORDER_API void gprof_stalls_wait_for_news (uint32_t count, int64_t timeout);
GPROF_RECORDER_API void gprof_stalls_make_news (void);
