#pragma once

#include "gather/profile/gprof-builder-private.h"

/* One of the profiles that are being combined. */
typedef struct
{
  GprofProfile *profile;
  gint64 offset;      /* from its times to the result's */
  guint32 *processes; /* from its indices to the result's */
} GprofCombineInput;

void gprof_combine_notes (GprofBuilder *builder, const GprofCombineInput *inputs, guint n_inputs);
