#pragma once

#include "gprof-groups-private.h"
#include "gprof-loop-time-private.h"

/* One to three GprofFinding, what cost most first. Their words last as long as OUT. */
GArray *gprof_verdict_new (GprofText *out, GprofAnalysis *analysis);

/* A long stretch in which a main loop was hardly ever idle. */
typedef struct
{
  guint32 thread;
  GprofSpan span;
  gint64 idle;
  /* The source that had most of it, or zeros. */
  GprofSourceTime busiest;
} GprofSaturation;

/* Finds the longest, and returns whether there is one. */
gboolean gprof_analysis_find_saturation (GprofAnalysis *self, GprofSaturation *saturation);
