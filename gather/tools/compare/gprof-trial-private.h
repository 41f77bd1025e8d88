#pragma once

#include "gather/report/gprof-groups-private.h"
#include "gprof-limit-private.h"

/* One limit, as it is measured against a profile. */
typedef struct
{
  GprofText *out;
  GprofAnalysis *analysis;
  const GprofLimit *limit;
  gboolean has_value;
  gint64 value;
  gint64 least;
  gint64 most;
  /* Why those two differ. */
  const char *doubt;
  /* What to know even of a certain verdict, or NULL. */
  const char *remark;
  /* What is to blame: markers, or the stacks that hold a function. */
  const GprofMarkerSet *set;
  const GprofGroup *group;
  guint8 *stacks;
} GprofTrial;

static inline void
gprof_trial_set_value (GprofTrial *self, gint64 value)
{
  self->has_value = TRUE;
  self->value = self->least = self->most = value;
}

static inline void
gprof_trial_widen (GprofTrial *self, gint64 least, gint64 most, const char *doubt)
{
  if (least < self->least || most > self->most)
    self->doubt = doubt;
  self->least = MIN (self->least, least);
  self->most = MAX (self->most, most);
}

/* For limits on GPROF_FIGURE_LIVE. */
void gprof_trial_measure_heap (GprofTrial *self);
void gprof_trial_blame_heap (GprofTrial *self);
