#pragma once

#include "gather/profile/gprof-builder-private.h"

/* Unites what two captures hold of one thread or counter. Each function adds the rows of ADDED that KEPT
 * lacks, and completes those that it has only in part. Times are on one time line. Equal rows within one of
 * the arrays are different events, and stay. */

typedef struct
{
  GprofMarker marker;
  /* It starts with its capture, so it may have begun earlier. */
  gboolean may_be_clipped;
} GprofUnionMarker;

typedef struct
{
  gint64 time;
  double value;
} GprofUnionReading;

/* Of GprofSample. */
void gprof_unite_samples (GArray *kept, GArray *added);
/* For united SAMPLES, one of whose captures ended at CUT: a long tick that it holds only up to there becomes
 * one with the part that overlaps it. */
void gprof_join_cut_tick (GArray *samples, gint64 cut);
/* Of GprofUnionMarker. */
void gprof_unite_markers (GArray *kept, GArray *added);
/* Of GprofUnionReading, in the order of time. */
void gprof_unite_readings (GArray *kept, GArray *added);
