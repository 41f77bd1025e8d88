#pragma once

#include "gprof-analysis-private.h"
#include "gprof-page-private.h"

/* The parts of the text report. One that has nothing to say adds nothing. */
void gprof_section_stalls (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_frames (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_startup (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_functions (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_waits (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_threads (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_processes (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_markers (GprofPage *page, GprofAnalysis *analysis);
void gprof_section_growth (GprofPage *page, GprofAnalysis *analysis);

/* The longest of STALLS, an array of GprofEpisode. */
void gprof_section_list_stalls (GprofPage *page, GprofAnalysis *analysis, GArray *stalls);
/* Up to MAX_CULPRITS of BLAME, each with its stack. */
void gprof_section_blame (GprofPage *page, GprofAnalysis *analysis, const GprofBlame *blame,
                          guint max_culprits);
/* The frames of STACK that a developer needs, innermost first. */
void gprof_section_stack (GprofPage *page, GprofAnalysis *analysis, guint32 stack);

/* These return strings that last as long as the page. */
const char *gprof_describe_stalls (GprofPage *page, GprofAnalysis *analysis);
const char *gprof_describe_frames (GprofPage *page, GprofAnalysis *analysis);
const char *gprof_describe_growth (GprofPage *page, GprofAnalysis *analysis, const GprofGrowth *growth);
const char *gprof_describe_length (GprofPage *page, const GprofEpisode *episode);
const char *gprof_describe_ending (GprofPage *page, const GprofProcess *process);
/* The file and LINE where there are any, else the library. */
const char *gprof_describe_place (GprofPage *page, GprofAnalysis *analysis, guint32 function, guint32 line);
/* With the system call at the end of STACK, where the cause alone is vague. */
const char *gprof_describe_cause (GprofPage *page, GprofAnalysis *analysis, GprofCause cause, guint32 stack);
