#pragma once

/* Records the test's own process, and looks into the result. */

#include <gprof.h>

#include "tests/support/work.h"

/* BUFFER_SIZE is 0 for the default. */
void start_recording (guint64 buffer_size);
GprofProfile *stop_recording (void);

/* The markers of that name, thread by thread. NAME is NULL for all. */
GPtrArray *find_markers (GprofProfile *profile, const char *name);
const GprofMarker *find_only_marker (GprofProfile *profile, const char *name);

/* The names of a stack's real calls and labels, root first, with a semicolon after each. */
char *describe_stack (GprofProfile *profile, guint32 stack);
guint count_occurrences (const char *text, const char *part);

/* The CPU time of the first thread's samples whose description holds PART. */
double sum_cpu_ms (GprofProfile *profile, const char *part);

guint64 count_loss (GprofProfile *profile, const char *cause);
