#pragma once

#include "gather/report/gprof-text-layout-private.h"
#include "gprof-ranking-private.h"

/* What the text and the page both say. The strings last as long as OUT, and are not escaped. */

#define GPROF_SLICE_COLUMNS 8

typedef struct
{
  const char *cells[GPROF_SLICE_COLUMNS];
} GprofSliceRow;

/* The heads of a table of slices, whose first column is TITLE. */
GprofSliceRow gprof_describe_slice_columns (const char *title);
GprofSliceRow gprof_describe_slice (GprofText *out, const GprofSlice *slice);

const char *gprof_describe_ranking (GprofText *out, const GprofRanking *ranking);
/* How far its rates can be trusted. */
const char *gprof_describe_rates (GprofText *out, const GprofRanking *ranking);
/* Its total time, and how many stalls, files and installations. */
const char *gprof_describe_tally (GprofText *out, const GprofTally *tally);
/* These may be empty. */
const char *gprof_describe_trend (GprofText *out, const GprofRankedGroup *group);
const char *gprof_describe_ranked_origin (GprofText *out, const GprofRankedGroup *group);
const char *gprof_describe_worst (GprofText *out, const GprofRankedGroup *group);
