/* Finds a stretch in which a main loop was hardly ever idle, and the source that kept it busy. */

#include "gprof-verdict-private.h"

#define MIN_LENGTH (2 * G_GINT64_CONSTANT (1000000000))
/* Idle time counts this many times against busy time, so a stretch is at least 95% busy. */
#define IDLE_WEIGHT 19

/* The run of samples with the highest score, after start-up. Time that no sample covers counts as idle. */
static GprofSaturation
find_stretch (GprofAnalysis *analysis, guint32 thread)
{
  const GprofSamples *samples = gprof_profile_get_thread (analysis->profile, thread)->samples;
  GprofSaturation best = { thread }, run = { thread };
  gint64 begin = G_MININT64, covered = 0;
  double best_score = 0, score = 0;
  /* What a thread does after it has left its loop is no load on that. */
  gint64 last = analysis->sums.episodes->len > 0 ? gprof_loop_find_span (analysis, thread).end : G_MAXINT64;

  for (guint i = 0; i < analysis->startups.episodes->len; i++)
    if (g_array_index (analysis->startups.episodes, GprofEpisode, i).thread == thread)
      begin = g_array_index (analysis->startups.episodes, GprofEpisode, i).span.end;

  for (guint32 i = 0; i < samples->length; i++)
    {
      gint64 end = samples->times[i], start = MAX (begin, end - samples->durations[i]);
      gboolean is_idle = samples->states[i] == GPROF_SAMPLE_IDLE;

      if (end <= begin || start >= last || samples->event_delays[i] == GPROF_NONE)
        continue;
      /* Samples lie only roughly where their time was, so a short gap between two means nothing. */
      if (score <= 0 || start - run.span.end > MIN_LENGTH / 4)
        {
          run = (GprofSaturation){ thread, { start } };
          score = covered = 0;
        }
      run.span.end = end;
      run.idle += is_idle ? end - start : 0;
      covered += end - start;
      score += (double) (end - start) * (is_idle ? -IDLE_WEIGHT : 1);
      if (score > best_score && covered >= 0.9 * (run.span.end - run.span.start))
        {
          best = run;
          best_score = score;
        }
    }
  return best;
}

static void
find_busiest_source (GprofAnalysis *analysis, GprofSaturation *self)
{
  g_auto (GprofLoopTime) loop = gprof_loop_time_measure (analysis, self->thread, self->span);

  if (loop.sources->len > 0 && !gprof_analysis_is_in_pieces (analysis))
    self->busiest = g_array_index (loop.sources, GprofSourceTime, 0);
}

gboolean
gprof_analysis_find_saturation (GprofAnalysis *self, GprofSaturation *saturation)
{
  *saturation = (GprofSaturation){ 0 };
  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->profile); i++)
    {
      GprofSaturation stretch = find_stretch (self, i);

      if (stretch.span.end - stretch.span.start > saturation->span.end - saturation->span.start)
        *saturation = stretch;
    }
  if (saturation->span.end - saturation->span.start < MIN_LENGTH)
    return FALSE;
  find_busiest_source (self, saturation);
  return TRUE;
}
