#pragma once

#include "gather/profile/gprof-spans-private.h"

/* Finds the samples that share time with a span. They are in the order of their ends, and a long wait can
 * come after any number of ticks that began later than it did. */
typedef struct _GprofSampleIndex GprofSampleIndex;

/* PROFILE must outlive it. */
GprofSampleIndex *gprof_sample_index_new (GprofProfile *profile);
void gprof_sample_index_free (GprofSampleIndex *self);

/* These go through the samples of THREAD that end after SPAN's start and begin by its end, and then return
 * GPROF_NONE. */
guint32 gprof_sample_index_first (const GprofSampleIndex *self, guint32 thread, GprofSpan span);
guint32 gprof_sample_index_next (const GprofSampleIndex *self, guint32 thread, GprofSpan span,
                                 guint32 previous);
