#pragma once

/* Cuts a thread's samples to some spans, so that they add up to no more than those. A tick counts whole where
 * its moment is, so it may reach back out of its span; such ticks are shortened only as far as the sum needs.
 */

#include "gprof-copy-private.h"
#include "gprof-spans-private.h"

typedef struct
{
  const GArray *spans;
  gint64 interval;
  gint64 excess;
  gint64 last_time;
} GprofFit;

/* Returns one for each thread, to be freed with g_free(). SPANS are merged, and must outlive them. */
GprofFit *gprof_fit_threads (GprofProfile *profile, const GArray *spans);

/* Takes each of the thread's samples in turn. */
void gprof_fit_add_sample (GprofFit *self, const GprofSample *sample, GprofCopier *copier);
