#pragma once

#include "gather/report/gprof-analysis-private.h"
#include "gather/report/gprof-report-private.h"
#include "gprof-limit-private.h"
#include "gprof-noise-private.h"

/* The chance that a comparison of like sides calls any change real, and the least share that one must be. */
#define GPROF_DIFF_FALSE_ALARMS 0.02
#define GPROF_DIFF_LEAST_CHANGE 0.03

typedef enum
{
  GPROF_SIDE_BEFORE,
  GPROF_SIDE_AFTER,
  GPROF_N_SIDES,
} GprofSide;

static inline const char *
gprof_side_get_id (GprofSide side)
{
  return side == GPROF_SIDE_BEFORE ? "before" : "after";
}

/* One figure on both sides. */
typedef struct
{
  GprofSubject subject;
  GprofFigure figure;
  /* These may be NULL. */
  const char *name;
  const char *library;
  /* Worth a row among few. */
  gboolean is_telling;
  GprofRuns sides[GPROF_N_SIDES];
  GprofNoise noise;
  gboolean is_real;
  /* Of a group of stalls that no run had before, whatever the noise. */
  gboolean is_new;
} GprofChange;

typedef struct
{
  /* GprofProfile for each run. */
  GPtrArray *runs[GPROF_N_SIDES];
  /* GprofChange: new groups first, then real ones, and then largest first. */
  GArray *changes;
  /* Pairs of an untranslated format and the one string that it takes. */
  GPtrArray *warnings;
  GStringChunk *strings;
  /* Whether the two sides are one capture each of the same heaps. */
  gboolean is_of_one_heap;
} GprofDiff;

/* Each array holds one GprofProfile or more. */
GprofDiff *gprof_diff_new (GPtrArray *before, GPtrArray *after);
void gprof_diff_free (GprofDiff *self);

char *gprof_diff_text (GprofDiff *self, const GprofLayout *layout);
char *gprof_diff_json (GprofDiff *self);
/* The samples of every run, with each process's side in its metadata, for a differential flame graph. */
GprofProfile *gprof_diff_merge (GprofDiff *self, GError **error);

/* The name by which a library of RUN is matched with those of other runs. */
const char *gprof_diff_name_library (GprofDiff *self, GprofProfile *run, guint32 library);
void gprof_diff_find_warnings (GprofDiff *self);
/* Sets is_of_one_heap, and warns of heaps that are unfit to compare. */
void gprof_diff_check_heaps (GprofDiff *self);
/* For each site of ANALYSIS, a run of SIDE: what its live bytes add to the variance of a change. */
double *gprof_diff_sum_variances (GprofDiff *self, GprofSide side, GprofAnalysis *analysis);
void gprof_diff_warn (GprofDiff *self, const char *format, const char *detail);

static inline double
gprof_change_get_size (const GprofChange *change)
{
  return change->sides[GPROF_SIDE_AFTER].mean - change->sides[GPROF_SIDE_BEFORE].mean;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofDiff, gprof_diff_free)
