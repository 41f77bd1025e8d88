#pragma once

#include <glib.h>

/* A loan keeps the profiler recording for somebody who wants a stretch of time. When the last loan ends, the
 * profiler stops, if it was a loan that started it and nobody has asked for a start since. Any thread may
 * call these. */
gboolean gprof_loan_begin (GError **error);
void gprof_loan_end (void);
