#pragma once

#include "gather/profile/gprof-origin-index-private.h"
#include "gprof-blame-private.h"
#include "gprof-growth-private.h"
#include "gprof-totals-private.h"

/* Markers of one name or kind. The figures are of those whose start is known; one that has not ended counts
 * with its length so far. */
typedef struct
{
  const char *name;
  /* GprofEpisode, by start. */
  GArray *episodes;
  guint n_timed;
  guint n_unfinished;
  guint n_orphans;
  gint64 total;
  gint64 p50;
  gint64 p95;
  gint64 worst;
  /* In the built-in sets, GprofEpisode by thread and start, with those that touch joined. */
  GArray *merged;
} GprofMarkerSet;

typedef struct
{
  gint64 by_state[GPROF_SAMPLE_IDLE + 1];
  /* The part of the running time that has no stack. */
  gint64 unsampled;
  /* Off the CPU and not idle, in a state that is unknown. */
  gint64 unsampled_waits;
} GprofTimes;

/* A thread's waits of one cause in one function. Threads of one name and process count as one. */
typedef struct
{
  gint64 time;
  GprofCause cause;
  guint32 thread;
  /* The stack of the longest, and its part that says who waited, or GPROF_NONE. */
  guint32 stack;
  guint32 caller;
  gint64 longest;
} GprofWait;

typedef struct _GprofHeapSites GprofHeapSites;

/* What the report, the gate and a comparison all need to know of a profile. */
typedef struct
{
  GprofProfile *profile;
  GprofFrameClasses classes;
  GprofSampleIndex *sample_index;
  GprofTimes times;
  GprofTimes *thread_times;
  /* Whether any stall could have been seen. */
  gboolean watches_loop;
  GprofMarkerSet stalls;
  GprofMarkerSet frames;
  GprofMarkerSet late_frames;
  GprofMarkerSet startups;
  GprofMarkerSet pauses;
  GprofMarkerSet stops;
  GprofMarkerSet starvations;
  /* Of dispatches. Their lengths mean nothing, so they are not among the markers. */
  GprofMarkerSet sums;
  /* Of frames: update, layout and paint. */
  GprofMarkerSet phases[3];
  /* GprofEpisode for each “Wait” marker, by thread and start. */
  GArray *wait_markers;
  /* GprofMarkerSet for each name, longest in total first. */
  GPtrArray *markers;
  /* Of gprof_analysis_get_groups(). */
  GPtrArray *groups;
  /* Of gprof_analysis_get_heap(). */
  GprofHeapSites *heap;
  /* All zeros until it is needed. */
  GprofOriginIndex origins;
} GprofAnalysis;

GprofAnalysis *gprof_analysis_new (GprofProfile *profile);
void gprof_analysis_free (GprofAnalysis *self);

/* GprofWait, the main threads' first and then longest first. The toolkit's own threads, which wait for work
 * all day, are left out. */
GArray *gprof_analysis_list_waits (GprofAnalysis *self);
/* GprofGrowth for each series that rises. */
GArray *gprof_analysis_list_growth (GprofAnalysis *self);
/* The indices of the functions that have any CPU time of that kind, most first. */
GArray *gprof_analysis_rank_functions (GprofAnalysis *self, const GprofTotal *totals, gboolean by_total);

/* Whether SET, one of the markers, is just the stalls, starvations, frames, start-ups, pauses or waits again.
 */
gboolean gprof_analysis_sums_up (GprofAnalysis *self, const GprofMarkerSet *set);
/* Whether NOTE says that some of the run is missing from the profile. */
gboolean gprof_note_tells_of_gap (const GprofNote *note, gboolean needs_all_threads);
/* Whether the profiler was paused, also where a selection has left the pause's marker out. */
gboolean gprof_analysis_was_paused (GprofAnalysis *self);
/* Whether any process was recorded in the mode “stalls”, so that stacks tell only of slow times. */
gboolean gprof_profile_samples_only_stalls (GprofProfile *profile);
/* Whether any starvation could have been seen. */
gboolean gprof_analysis_watches_sources (GprofAnalysis *self);
/* The text in a marker's field, or empty. */
const char *gprof_analysis_get_text (GprofAnalysis *self, const GprofMarker *marker, const char *key);
/* The application's callback in STALL, else the toolkit's, else empty. */
const char *gprof_analysis_name_callback (GprofAnalysis *self, const GprofMarker *stall,
                                          const GprofBlame *blame);
/* The length from which a turn of the loop is a stall, or -1 when the profile does not say. */
gint64 gprof_analysis_get_stall_threshold (GprofAnalysis *self);

/* Adds the figures of SELF's episodes, and sorts them. */
void gprof_marker_set_finish (GprofMarkerSet *self);
/* NULL for an empty set. */
const GprofEpisode *gprof_marker_set_find_longest (const GprofMarkerSet *self);
/* The part of SPAN that THREAD spent in the episodes of SELF, one of the analysis's built-in sets. */
gint64 gprof_marker_set_measure_overlap (const GprofMarkerSet *self, guint32 thread, GprofSpan span);

/* The value at or below which PERCENT of LENGTHS, an array of gint64, lie. Sorts the array. */
gint64 gprof_find_percentile (GArray *lengths, guint percent);

static inline GprofBlame *
gprof_analysis_blame (const GprofAnalysis *self, const GprofEpisode *episodes, guint n_episodes,
                      const guint8 *only_stacks)
{
  return gprof_blame_new (&self->classes, self->sample_index, episodes, n_episodes, only_stacks);
}

static inline gint64
gprof_episode_get_length (const GprofEpisode *episode)
{
  return episode->span.end - episode->span.start;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofAnalysis, gprof_analysis_free)
