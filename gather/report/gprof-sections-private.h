#pragma once

#include "gprof-groups-private.h"
#include "gprof-heap-sites-private.h"

/* The parts of the text report. One that has nothing to say adds nothing. */
void gprof_section_stalls (GprofText *out, GprofAnalysis *analysis);
void gprof_section_starvation (GprofText *out, GprofAnalysis *analysis);
void gprof_section_loops (GprofText *out, GprofAnalysis *analysis);
void gprof_section_frames (GprofText *out, GprofAnalysis *analysis);
void gprof_section_startup (GprofText *out, GprofAnalysis *analysis);
void gprof_section_functions (GprofText *out, GprofAnalysis *analysis);
void gprof_section_scripts (GprofText *out, GprofAnalysis *analysis);
void gprof_section_waits (GprofText *out, GprofAnalysis *analysis);
void gprof_section_threads (GprofText *out, GprofAnalysis *analysis);
void gprof_section_processes (GprofText *out, GprofAnalysis *analysis);
void gprof_section_markers (GprofText *out, GprofAnalysis *analysis);
void gprof_section_growth (GprofText *out, GprofAnalysis *analysis);
void gprof_section_heap (GprofText *out, GprofAnalysis *analysis);

/* The longest of STALLS, an array of GprofEpisode. */
void gprof_section_list_stalls (GprofText *out, GprofAnalysis *analysis, GArray *stalls);
void gprof_section_list_starvations (GprofText *out, GprofAnalysis *analysis, GArray *starvations);
void gprof_section_startup_phases (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *startup);
/* One group of stalls, with its explanation. */
void gprof_section_group (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group, guint max_parts);
/* Up to MAX_PARTS of BLAME, each with its stack. */
void gprof_section_blame (GprofText *out, GprofAnalysis *analysis, const GprofBlame *blame, guint max_parts);
/* What SITE holds, with its stack. */
void gprof_section_site (GprofText *out, GprofAnalysis *analysis, const GprofSite *site);
void gprof_section_lines (GprofText *out, const GprofExplanationPart *part);
/* The frames of STACK that a developer needs, innermost first. */
void gprof_section_stack (GprofText *out, GprofAnalysis *analysis, guint32 stack);

/* A copy of EPISODES, longest first, with as many as fit in a table's rows. */
GArray *gprof_choose_longest (GprofText *out, GArray *episodes, guint rows_for_each);

/* These return strings that last as long as the page. */
const char *gprof_describe_stalls (GprofText *out, GprofAnalysis *analysis);
const char *gprof_describe_starvation (GprofText *out, GprofAnalysis *analysis,
                                       const GprofEpisode *starvation);
const char *gprof_describe_source (GprofText *out, const char *source, const char *callback);
const char *gprof_describe_frames (GprofText *out, GprofAnalysis *analysis);
const char *gprof_describe_growth (GprofText *out, GprofAnalysis *analysis, const GprofGrowth *growth);
/* In the longest unit of time that LENGTH, that of the measurement, is not much shorter than. */
const char *gprof_describe_rate (GprofText *out, double per_second, gint64 length, GprofUnit unit);
const char *gprof_describe_length (GprofText *out, const GprofEpisode *episode);
const char *gprof_describe_ending (GprofText *out, const GprofProcess *process);
const char *gprof_describe_few_samples (GprofText *out, guint n_samples);
/* Begins with a comma, or is empty when it goes without saying. */
const char *gprof_describe_thread (GprofText *out, GprofProfile *profile, guint32 thread);
/* The file and LINE where there are any, else the library. */
const char *gprof_describe_place (GprofText *out, GprofAnalysis *analysis, guint32 function, guint32 line);
/* With the system call at the end of STACK, where the cause alone is vague. */
const char *gprof_describe_cause (GprofText *out, GprofAnalysis *analysis, GprofCause cause, guint32 stack);
