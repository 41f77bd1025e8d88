/* What is special about comparing heaps: two captures of one process share most of their samples. */

#include <glib/gi18n-lib.h>

#include "gather/report/gprof-heap-sites-private.h"
#include "gprof-diff-private.h"

static GprofProfile *
get_first_run (GprofDiff *self, GprofSide side)
{
  return g_ptr_array_index (self->runs[side], 0);
}

/* The index of the heap in OTHER that is RUN's heap INDEX at another time, or GPROF_NONE. */
static guint32
find_same_heap (GprofProfile *run, guint32 index, GprofProfile *other)
{
  const GprofHeap *heap = gprof_profile_get_heap (run, index);
  const char *id = gprof_profile_get_process (run, heap->process)->id;

  for (guint32 i = 0; *id != '\0' && i < gprof_profile_get_n_heaps (other); i++)
    {
      const GprofHeap *candidate = gprof_profile_get_heap (other, i);

      if (g_str_equal (gprof_profile_get_process (other, candidate->process)->id, id) &&
          gprof_profile_get_info (other)->origin_monotonic + candidate->start ==
              gprof_profile_get_info (run)->origin_monotonic + heap->start)
        return i;
    }
  return GPROF_NONE;
}

void
gprof_diff_check_heaps (GprofDiff *self)
{
  GprofProfile *before = get_first_run (self, GPROF_SIDE_BEFORE);
  guint n_with_heap[GPROF_N_SIDES] = { 0 };
  gboolean has_slices[2] = { FALSE };

  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    for (guint r = 0; r < self->runs[side]->len; r++)
      {
        GprofProfile *run = g_ptr_array_index (self->runs[side], r);

        n_with_heap[side] += gprof_profile_get_n_heaps (run) > 0;
        if (gprof_profile_get_n_heaps (run) > 0)
          has_slices[gprof_profile_get_heap (run, 0)->has_slices != FALSE] = TRUE;
        for (guint32 i = 0; i < gprof_profile_get_n_heaps (run); i++)
          if (gprof_profile_get_heap (run, i)->n_missed_objects > 0)
            gprof_diff_warn (self,
                             N_ ("Objects were missed in a run (%s), so that run's counts are too low."),
                             gprof_side_get_id (side));
      }
  if ((n_with_heap[GPROF_SIDE_BEFORE] > 0) != (n_with_heap[GPROF_SIDE_AFTER] > 0))
    gprof_diff_warn (
        self, N_ ("Only one side (%s) watched the heap, so memory is not compared."),
        gprof_side_get_id (n_with_heap[GPROF_SIDE_BEFORE] > 0 ? GPROF_SIDE_BEFORE : GPROF_SIDE_AFTER));
  if (has_slices[FALSE] && has_slices[TRUE])
    gprof_diff_warn (self, N_ ("Only some runs had %s, so their memory is charged to different code."),
                     "G_SLICE=always-malloc");

  self->is_of_one_heap = self->runs[GPROF_SIDE_BEFORE]->len + self->runs[GPROF_SIDE_AFTER]->len == 2 &&
                         gprof_profile_get_n_heaps (before) > 0 &&
                         find_same_heap (before, 0, get_first_run (self, GPROF_SIDE_AFTER)) != GPROF_NONE;
}

static guint32
number_block (GprofIndex *blocks, GprofProfile *run, guint32 heap, guint32 index)
{
  const GprofHeapBlock *block = gprof_profile_get_heap_block (run, heap, index);

  return gprof_index_add (blocks,
                          (guint64[]){ block->address, block->weight,
                                       gprof_profile_get_info (run)->origin_monotonic + block->time });
}

/* A sample that both sides have is the same error twice, which a change does not have. */
static void
take_out_shared (GprofAnalysis *analysis, guint32 heap, GprofProfile *other, double *variances)
{
  GprofProfile *run = analysis->profile;
  GPtrArray *sites = gprof_analysis_get_heap (analysis)->sites;
  guint32 same = find_same_heap (run, heap, other);
  g_auto (GprofIndex) blocks = GPROF_INDEX_INIT (3);

  if (same == GPROF_NONE)
    return;
  for (guint32 i = 0; i < gprof_profile_get_heap (other, same)->n_blocks; i++)
    number_block (&blocks, other, same, i);

  guint32 n_known = blocks.keys.len;
  for (guint i = 0; i < sites->len; i++)
    {
      const GprofSite *site = sites->pdata[i];

      for (guint j = 0; site->heap == heap && j < site->survivors->len; j++)
        {
          guint32 row = g_array_index (site->survivors, GprofSurvivor, j).row;

          if (number_block (&blocks, run, heap, row) < n_known)
            variances[i] -=
                gprof_heap_block_estimate (gprof_profile_get_heap_block (run, heap, row)).variance;
        }
    }
}

double *
gprof_diff_sum_variances (GprofDiff *self, GprofSide side, GprofAnalysis *analysis)
{
  const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);
  double *variances = g_new0 (double, heap->sites->len + 1);

  for (guint i = 0; i < heap->sites->len; i++)
    variances[i] = ((GprofSite *) heap->sites->pdata[i])->live.variance;
  for (guint32 i = 0; self->is_of_one_heap && i < heap->n_heaps; i++)
    take_out_shared (analysis, i, get_first_run (self, !side), variances);
  return variances;
}
