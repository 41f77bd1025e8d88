#pragma once

/* How another probe says what a thread waits for. */

#include "../recorder/signal/gprof-layout.h"

/* Until it is called with NULL, the calling thread's long waits are for AWAITED, which must stay where it is.
 */
GPROF_RECORDER_API void gprof_waits_declare (const GprofAwaited *awaited);

/* Writes the “Wait” marker of the thread TID, for a wait that the caller has timed. The holder's name may be
 * empty. */
GPROF_RECORDER_API void gprof_waits_write_marker (int32_t tid, int64_t start, int64_t end,
                                                  const GprofAwaited *awaited);
