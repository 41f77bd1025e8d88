#pragma once

#include "gprof-analysis-private.h"

/* The CPU time of a function of the application's scripts, with the native and library code that it called.
 */
typedef struct
{
  guint32 function;
  GprofCpuTime cpu;
} GprofScriptTime;

/* GprofScriptTime, longest first. No time is in two of them. */
GArray *gprof_analysis_list_script_times (GprofAnalysis *self);

/* Whether the callback of MARKER, one of the loop's, is code that the bindings generated to call a script.
 * That has only an address, which they use again for other functions. */
gboolean gprof_analysis_calls_script (GprofAnalysis *self, const GprofMarker *marker);
/* The callback of EPISODE's marker. Where that calls a script, the function that the samples show. */
const char *gprof_analysis_name_script_callback (GprofAnalysis *self, const GprofEpisode *episode);

extern const char gprof_unknown_script_callback[];
