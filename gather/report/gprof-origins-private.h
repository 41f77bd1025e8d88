#pragma once

#include "gprof-groups-private.h"

/* Gives WORDS the origins of GROUP's stalls. They last as long as OUT. */
void gprof_describe_origins (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group,
                             GprofStallGroup *words);
void gprof_section_origins (GprofText *out, const GprofStallGroup *words);
/* Such as “, queued by on_tag_renamed, notes.c:12”, if that has most of the time of STALLS, which are
 * GprofEpisode, and is the application's code. Otherwise empty. */
const char *gprof_describe_main_origin (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *stalls,
                                        guint n_stalls);
