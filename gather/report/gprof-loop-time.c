/* Works out how busy a main loop was, from its samples, and with which sources, from its sums. */

#include "gprof-loop-time-private.h"

#include "gather/profile/gprof-select-private.h"
#include "gprof-scripts-private.h"

static gint64
measure_overlap (GprofSpan first, GprofSpan second)
{
  return MAX (MIN (first.end, second.end) - MAX (first.start, second.start), 0);
}

static void
cover_set (GprofSpan *span, const GprofMarkerSet *set, guint32 thread)
{
  for (guint i = 0; i < set->merged->len; i++)
    {
      const GprofEpisode *episode = &g_array_index (set->merged, GprofEpisode, i);

      if (episode->thread == thread)
        *span = (GprofSpan){ MIN (span->start, episode->span.start), MAX (span->end, episode->span.end) };
    }
}

GprofSpan
gprof_loop_find_span (GprofAnalysis *analysis, guint32 thread)
{
  const GprofSamples *samples = gprof_profile_get_thread (analysis->profile, thread)->samples;
  const GprofProfileInfo *info = gprof_profile_get_info (analysis->profile);
  GprofSpan span = { G_MAXINT64, G_MININT64 };

  cover_set (&span, &analysis->sums, thread);
  cover_set (&span, &analysis->stalls, thread);
  for (guint32 i = 0; i < samples->length; i++)
    if (samples->states[i] == GPROF_SAMPLE_IDLE)
      span = (GprofSpan){ MIN (span.start, samples->times[i] - samples->durations[i]),
                          MAX (span.end, samples->times[i]) };
  span = (GprofSpan){ MAX (span.start, info->start), MIN (span.end, info->end) };
  return span.start < span.end ? span : (GprofSpan){ 0 };
}

static gint64
get_number (GprofAnalysis *analysis, const GprofMarker *marker, const char *key, GprofFieldType type)
{
  const GprofValue *value = gprof_profile_lookup_value (analysis->profile, marker, key, type);

  return value != NULL ? CLAMP (value->integer, 0, MAX (marker->end - marker->start, 1)) : 0;
}

/* How much of SPAN the process was stopped or not recorded. The main thread has those markers. */
static gint64
measure_gaps (GprofAnalysis *analysis, guint32 main_thread, GprofSpan span)
{
  return gprof_marker_set_measure_overlap (&analysis->stops, main_thread, span) +
         gprof_marker_set_measure_overlap (&analysis->pauses, main_thread, span);
}

static guint32
find_main_thread (GprofProfile *profile, guint32 thread)
{
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    if (gprof_profile_get_thread (profile, i)->is_main &&
        gprof_profile_get_thread (profile, i)->process == gprof_profile_get_thread (profile, thread)->process)
      return i;
  return thread;
}

static GprofSourceTime *
find_row (GprofLoopTime *self, GprofIndex *index, const char *source, const char *callback)
{
  guint32 number = gprof_index_add (index, (const guint64[]){ (gsize) source, (gsize) callback });

  if (number == self->sources->len)
    g_array_append_vals (self->sources, &(GprofSourceTime){ source, callback }, 1);
  return &g_array_index (self->sources, GprofSourceTime, number);
}

static void
add_source (GprofLoopTime *self, GprofIndex *index, GprofAnalysis *analysis, const GprofMarker *marker,
            const char *callback, gint64 time, gint64 count)
{
  GprofSourceTime *row =
      find_row (self, index, gprof_analysis_get_text (analysis, marker, GPROF_KEY_SOURCE), callback);

  row->time += time;
  row->count += count;
  self->other -= time;
}

static const char *
name_summed_callback (GprofAnalysis *analysis, const GprofMarker *sum)
{
  return gprof_analysis_calls_script (analysis, sum)
             ? gprof_unknown_script_callback
             : gprof_analysis_get_text (analysis, sum, GPROF_KEY_CALLBACK);
}

/* A sum cannot tell a script's functions apart, but a dispatch that is long enough to have a marker can. */
static void
name_script_dispatches (GprofLoopTime *self, GprofIndex *index, GprofAnalysis *analysis, GprofSpan span)
{
  for (guint32 i = 0; i < gprof_profile_get_thread (analysis->profile, self->thread)->n_markers; i++)
    {
      const GprofMarker *marker = gprof_profile_get_marker (analysis->profile, self->thread, i);
      GprofEpisode dispatch = { self->thread, { marker->start, marker->end }, marker };
      gint64 time = measure_overlap (dispatch.span, span);

      if (time == 0 || !gprof_marker_has_kind (marker, GPROF_MARKER_KIND_DISPATCH) ||
          !gprof_analysis_calls_script (analysis, marker))
        continue;

      GprofSourceTime *unnamed =
          find_row (self, index, gprof_analysis_get_text (analysis, marker, GPROF_KEY_SOURCE),
                    gprof_unknown_script_callback);
      if (unnamed->count == 0)
        continue;
      time = --unnamed->count > 0 ? MIN (time, unnamed->time) : unnamed->time;
      unnamed->time -= time;
      self->other += time;
      add_source (self, index, analysis, marker, gprof_analysis_name_script_callback (analysis, &dispatch),
                  time, 1);
    }
}

static void
add_sources (GprofLoopTime *self, GprofAnalysis *analysis, GprofSpan span)
{
  g_auto (GprofIndex) index = GPROF_INDEX_INIT (2);
  guint32 main_thread = find_main_thread (analysis->profile, self->thread);
  gint64 summed_until = span.start;

  for (guint i = 0; i < analysis->sums.episodes->len; i++)
    {
      const GprofEpisode *sum = &g_array_index (analysis->sums.episodes, GprofEpisode, i);
      gint64 inside = sum->thread == self->thread ? measure_overlap (sum->span, span) : 0;

      if (inside == 0)
        continue;

      gint64 time = get_number (analysis, sum->marker, GPROF_KEY_TIME, GPROF_FIELD_DURATION);
      gint64 count = get_number (analysis, sum->marker, GPROF_KEY_COUNT, GPROF_FIELD_INTEGER);
      gint64 gaps = measure_gaps (analysis, main_thread, sum->span);
      GprofSpan part = { MAX (sum->span.start, span.start), MIN (sum->span.end, span.end) };

      /* A sum at the span's edge is shared out evenly. One that is longer than a gap had it in a dispatch. */
      inside -= measure_gaps (analysis, main_thread, part);
      double share = MAX (inside, 0) / (double) MAX (gprof_episode_get_length (sum) - gaps, 1);
      add_source (self, &index, analysis, sum->marker, name_summed_callback (analysis, sum->marker),
                  share * (time >= gaps ? time - gaps : time), MAX (share * count + 0.5, 1));
      summed_until = MAX (summed_until, sum->span.end);
    }
  if (analysis->classes.has_scripts)
    name_script_dispatches (self, &index, analysis, span);

  /* A dispatch that never ended is in no sum. */
  for (guint i = 0; i < analysis->stalls.episodes->len; i++)
    {
      const GprofEpisode *stall = &g_array_index (analysis->stalls.episodes, GprofEpisode, i);
      gint64 time = measure_overlap (stall->span, (GprofSpan){ summed_until, span.end });

      if (stall->thread == self->thread && stall->marker->phase == GPROF_MARKER_UNFINISHED && time > 0)
        add_source (self, &index, analysis, stall->marker,
                    gprof_analysis_name_script_callback (analysis, stall), time, 1);
    }
  for (guint i = self->sources->len; i-- > 0;)
    if (g_array_index (self->sources, GprofSourceTime, i).count == 0)
      g_array_remove_index_fast (self->sources, i);
}

static int
compare_sources (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const GprofSourceTime *) b)->time, ((const GprofSourceTime *) a)->time);
}

GprofLoopTime
gprof_loop_time_measure (GprofAnalysis *analysis, guint32 thread, GprofSpan span)
{
  const GprofSamples *samples = gprof_profile_get_thread (analysis->profile, thread)->samples;
  GprofLoopTime self = { thread, .sources = g_array_new (FALSE, FALSE, sizeof (GprofSourceTime)) };

  for (guint32 i = 0; i < samples->length; i++)
    *(samples->states[i] == GPROF_SAMPLE_IDLE ? &self.idle : &self.busy) +=
        measure_overlap ((GprofSpan){ samples->times[i] - samples->durations[i], samples->times[i] }, span);
  self.other = self.busy;
  add_sources (&self, analysis, span);
  g_array_sort (self.sources, compare_sources);
  /* The sums are exact, while the samples may lack their last moments. */
  self.busy -= MIN (self.other, 0);
  self.other = MAX (self.other, 0);
  return self;
}

void
gprof_loop_time_clear (GprofLoopTime *self)
{
  g_array_unref (self->sources);
}

gboolean
gprof_analysis_is_in_pieces (GprofAnalysis *self)
{
  return strstr (gprof_profile_lookup_metadata (self->profile, GPROF_NONE, GPROF_SELECTION_KEY) ?: "",
                 "--during ") != NULL;
}

static int
compare_loops (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const GprofLoopTime *) b)->busy, ((const GprofLoopTime *) a)->busy);
}

GArray *
gprof_analysis_list_loops (GprofAnalysis *self)
{
  GArray *loops = g_array_new (FALSE, FALSE, sizeof (GprofLoopTime));
  GArray *merged = self->sums.merged;

  g_array_set_clear_func (loops, (GDestroyNotify) gprof_loop_time_clear);
  for (guint i = 0; i < merged->len; i++)
    {
      guint32 thread = g_array_index (merged, GprofEpisode, i).thread;

      if ((i == 0 || thread != g_array_index (merged, GprofEpisode, i - 1).thread) &&
          !gprof_analysis_is_in_pieces (self))
        g_array_append_vals (
            loops,
            (GprofLoopTime[]){ gprof_loop_time_measure (self, thread, gprof_loop_find_span (self, thread)) },
            1);
    }
  g_array_sort (loops, compare_loops);
  return loops;
}
