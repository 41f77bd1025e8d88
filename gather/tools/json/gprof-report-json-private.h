#pragma once

#include "gather/report/gprof-analysis-private.h"
#include "gprof-json-out-private.h"

/* Members of a report's JSON, under these names. */
void gprof_json_put_stack (GprofWriter *json, GprofProfile *profile, guint32 stack);
void gprof_json_put_heap (GprofWriter *json, GprofAnalysis *analysis);
