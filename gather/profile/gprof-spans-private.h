#pragma once

#include "gprof-builder-private.h"
#include "gprof-index-private.h"

typedef struct
{
  gint64 start;
  gint64 end;
} GprofSpan;

/* Sorts an array of GprofSpan and joins those that touch. */
void gprof_spans_merge (GArray *spans);
/* The index of the first of the merged SPANS that ends at TIME or later; their number when none does. */
guint gprof_spans_find (const GArray *spans, gint64 time);
/* Whether SPAN shares time with the merged SPANS; for a moment, whether it lies in one. */
gboolean gprof_spans_overlap (const GArray *spans, GprofSpan span);

/* Cuts SAMPLE down to its part in SPAN, and returns whether it has one. */
gboolean gprof_sample_clip (GprofSample *sample, GprofSpan span, gint64 interval);
