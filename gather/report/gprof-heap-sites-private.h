#pragma once

#include <math.h>

#include "gprof-ages-private.h"
#include "gprof-analysis-private.h"

/* A sum of bytes, or an exact one of instances. */
typedef struct
{
  double value;
  double variance;
} GprofEstimate;

/* How far the truth may be from it, 19 times in 20. */
static inline double
gprof_estimate_get_error (GprofEstimate self)
{
  return 2 * sqrt (self.variance);
}

static inline GprofEstimate
gprof_heap_block_estimate (const GprofHeapBlock *block)
{
  return (GprofEstimate){ block->weight, (double) block->weight * (block->weight - block->size) };
}

static inline void
gprof_estimate_add (GprofEstimate *self, GprofEstimate other)
{
  self->value += other.value;
  self->variance += other.variance;
}

/* The bytes that one line of code allocated, the instances of one type, or those of one type and line. */
typedef struct
{
  guint32 heap;
  /* NULL for bytes. */
  const char *type_name;
  /* A stack that ends in the line, or GPROF_NONE. That of a type is its first place's. */
  guint32 caller;
  /* The whole stack that has most of it, or most of its growth, and that stack's share. */
  guint32 stack;
  double stack_share;
  /* How many frames it has below the line. Of the objects that one call makes, the one asked for has least.
   */
  guint depth;
  GprofEstimate live;
  GprofEstimate total;
  GprofAges ages;
  /* GprofSurvivor, in the order of time. */
  GArray *survivors;
  /* Of a type: a GprofSite for each line. */
  GPtrArray *places;
  /* Of a type: whether one of its places is among the leaks. It then comes before the types of its parts. */
  gboolean is_asked_for;
} GprofSite;

/* One heap's sums. */
typedef struct
{
  const GprofHeap *heap;
  GprofWatch watch;
  GprofEstimate live;
  GprofEstimate total;
  guint64 n_objects;
} GprofHeapSums;

/* All of a profile's heaps. Lists of GprofSite have those that grow first, and then the largest. */
struct _GprofHeapSites
{
  guint32 n_heaps;
  GprofHeapSums *heaps;
  GprofEstimate live;
  GprofEstimate total;
  guint64 n_objects;
  gboolean has_objects;
  gboolean has_totals;
  GPtrArray *sites;
  GPtrArray *types;
  /* What seems to leak: the sites that grow, and then for each line the place of the growing type that it
   * asked for. */
  GPtrArray *leaks;
};

/* NULL if the profile has no heap. */
const GprofHeapSites *gprof_analysis_get_heap (GprofAnalysis *self);
void gprof_heap_sites_free (GprofHeapSites *self);

static inline gboolean
gprof_site_grows (const GprofSite *self)
{
  return self->ages.pattern == GPROF_PATTERN_GROWING;
}

/* Whether both are of one line of code in one process. */
gboolean gprof_sites_share_line (GprofAnalysis *analysis, const GprofSite *first, const GprofSite *second);

/* A GprofSurvivor for each of SELF's stacks, with the sum of what it allocated at SINCE or later. */
GArray *gprof_site_sum_stacks (const GprofSite *self, gint64 since);
