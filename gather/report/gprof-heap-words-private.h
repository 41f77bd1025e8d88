#pragma once

#include "gprof-explanation-private.h"
#include "gprof-heap-sites-private.h"

/* Heaps in words, for the text, the verdict, gates and exporters. Strings last as long as OUT. */

const char *gprof_format_bytes (GprofText *out, double bytes);
/* Such as “20.1 MiB ±2.2 MiB”. */
const char *gprof_describe_bytes (GprofText *out, GprofEstimate bytes);
/* The function that SITE is in, its file and line or its library, and both with any process but the first. */
const char *gprof_site_get_name (GprofAnalysis *analysis, const GprofSite *site);
const char *gprof_describe_site_place (GprofText *out, GprofAnalysis *analysis, const GprofSite *site);
const char *gprof_describe_site_line (GprofText *out, GprofAnalysis *analysis, const GprofSite *site);
const char *gprof_site_name_type (const GprofSite *site);
/* How much is live, from where, and what its ages say. */
const char *gprof_describe_site (GprofText *out, GprofAnalysis *analysis, const GprofSite *site);
/* The sums of all heaps. */
const char *gprof_describe_heap (GprofText *out, const GprofHeapSites *heap);
/* A paragraph on what the figures leave out. */
const char *gprof_describe_heap_limits (GprofText *out, GprofAnalysis *analysis);
GprofHeapSite *gprof_explain_site (GprofText *out, GprofAnalysis *analysis, const GprofSite *site);

/* GprofFinding for up to two leaks, else one that says that none was seen. Empty without a heap. */
GArray *gprof_judge_heap (GprofText *out, GprofAnalysis *analysis);
/* What the heap says of GROWTH, a rise of the process's memory, or NULL. */
const char *gprof_explain_growth (GprofText *out, GprofAnalysis *analysis, const GprofGrowth *growth);

#define GPROF_FINDING_LEAK "leak"
