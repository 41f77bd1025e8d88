#pragma once

#include "gprof-analysis-private.h"
#include "gprof-report-types.h"
#include "gprof-text-layout-private.h"

/* A figure from fewer samples than this says how many. */
#define GPROF_FEW_SAMPLES 10
#define GPROF_DEFAULT_PARTS 3

/* Puts BLAME into OUT's words. It has the parts that cover most of the time, up to MAX_PARTS, or every
 * notable one when OUT shows all rows. It lasts as long as OUT. */
const GprofExplanation *gprof_explain (GprofText *out, GprofAnalysis *analysis, const GprofBlame *blame,
                                       guint max_parts);
/* A part for the sake of its lines, which are those of STACK that a developer needs. */
const GprofExplanationPart *gprof_explain_stack (GprofText *out, GprofAnalysis *analysis, guint32 stack);

/* A frame on the way to where time went. */
typedef struct
{
  /* The stack that ends in it, and how many frames that is from the innermost. */
  guint32 stack;
  guint32 depth;
  gint64 time;
  /* The time that goes from here to anything but the call before it. */
  gint64 time_aside;
} GprofCall;

/* Gives PART the lines of those CALLS, innermost first, that a developer needs. */
void gprof_choose_lines (GprofText *out, GprofAnalysis *analysis, const GprofCall *calls, guint n_calls,
                         GprofExplanationPart *part);
