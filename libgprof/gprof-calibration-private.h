#pragma once

/* Learns, from one turn of a context of our own, where GLib dispatches and where it notes that. */

#include <glib.h>

#include "recorder/gprof-sources.h"

typedef struct
{
  GprofGlibFacts facts;
  /* From the stack pointer at the call of a check function to that at the call of a dispatch function. */
  gintptr check_to_dispatch;
  /* The pthread key of GLib's dispatch records, plus one. */
  guint record_key;
  /* Where a GMainContext has its GList of lists of sources, and where each of those has its first source. */
  guint source_lists_offset;
  guint first_source_offset;
} GprofCalibration;

/* What could not be learnt is zero. */
extern GprofCalibration gprof_calibration;

/* Does nothing after the first call. */
void gprof_calibrate (void);

/* The calling thread's, or NULL. */
const GprofDispatchRecord *gprof_calibration_get_record (void);
