#pragma once

#include "gprof-explanation-private.h"

/* What EPISODES waited for, longest first, leaving out the slight. The array ends in NULL, and lasts as long
 * as OUT. */
GprofBlocker **gprof_list_blockers (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *episodes,
                                    guint n_episodes);
/* BLOCKER and those that follow from it, as part of a sentence. */
const char *gprof_describe_blocker_chain (GprofText *out, const GprofBlocker *blocker);
void gprof_section_blockers (GprofText *out, GprofBlocker *const *blockers);

/* A thread of a deadlock. It waits for the next, and the last for the first. */
typedef struct
{
  GprofEpisode wait;
  guint32 stack;
} GprofDeadlocked;

/* A GArray of GprofDeadlocked for each cycle of waits that had not ended. */
GPtrArray *gprof_analysis_list_deadlocks (GprofAnalysis *analysis);
/* For how long all of CYCLE had waited. */
gint64 gprof_deadlock_get_length (GArray *cycle);
/* One sentence. */
const char *gprof_describe_deadlock (GprofText *out, GprofAnalysis *analysis, GArray *cycle);
void gprof_section_deadlocks (GprofText *out, GprofAnalysis *analysis);
