/* A figure is measured as the least and the most that it can have been, given what the profile lacks. A limit
 * has a verdict only when both fall on the same side of it. */

#include "gprof-gate-private.h"

#include <glib/gi18n-lib.h>

#include "gather/report/gprof-sections-private.h"
#include "gprof-trial-private.h"

#define UNBOUNDED G_MAXINT64
#define MAX_PARTS 3

static gboolean
has_startup (GprofAnalysis *analysis, guint32 process)
{
  for (guint i = 0; i < analysis->startups.episodes->len; i++)
    if (gprof_profile_get_thread (analysis->profile,
                                  g_array_index (analysis->startups.episodes, GprofEpisode, i).thread)
            ->process == process)
      return TRUE;
  return FALSE;
}

/* Says why records that bear on the limit may be missing, or returns NULL. */
static const char *
find_gap (GprofTrial *self)
{
  GprofProfile *profile = self->analysis->profile;
  gboolean is_startup = self->limit->subject == GPROF_SUBJECT_STARTUP;
  gboolean needs_all_threads =
      self->limit->subject == GPROF_SUBJECT_CPU || self->limit->subject == GPROF_SUBJECT_FUNCTION;

  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      /* A process starts up once, so nothing that it lost can change a start-up that it kept. */
      if (!gprof_note_tells_of_gap (note, needs_all_threads) ||
          (is_startup && has_startup (self->analysis, note->process)))
        continue;
      if (g_str_equal (note->key, "recycled"))
        return _ ("the ring wrapped, so the start of the run is gone. Record with a larger --buffer-size, or "
                  "judge only what is left with --range.");
      return gprof_text_format (self->out, _ ("records are missing (%s). %s"), note->key, note->text);
    }
  return gprof_analysis_was_paused (self->analysis) && !is_startup
             ? _ ("the profiler was paused for some of the run. Choose a time without a pause with --range.")
             : NULL;
}

static gint64
compute_figure (const GprofMarkerSet *set, GprofFigure figure, gboolean at_most)
{
  g_autoptr (GArray) lengths = g_array_new (FALSE, FALSE, sizeof (gint64));

  if (figure == GPROF_FIGURE_TOTAL)
    return at_most && set->n_unfinished + set->n_orphans > 0 ? UNBOUNDED : set->total;

  for (guint i = 0; i < set->episodes->len; i++)
    {
      const GprofEpisode *episode = &g_array_index (set->episodes, GprofEpisode, i);
      GprofMarkerPhase phase = episode->marker->phase;
      gint64 length =
          at_most && phase != GPROF_MARKER_INTERVAL ? UNBOUNDED : gprof_episode_get_length (episode);

      if (phase != GPROF_MARKER_INSTANT)
        g_array_append_val (lengths, length);
    }
  return gprof_find_percentile (lengths, figure == GPROF_FIGURE_P50   ? 50
                                         : figure == GPROF_FIGURE_P95 ? 95
                                                                      : 100);
}

static void
measure_markers (GprofTrial *self, const GprofMarkerSet *set)
{
  GprofFigure figure = self->limit->figure;
  const char *doubt = set->n_unfinished > 0 ? _ ("one of them had not ended when the recording did.")
                                            : _ ("the start of one of them was not recorded.");

  self->set = figure == GPROF_FIGURE_LATE ? &self->analysis->late_frames : set;
  if (gprof_figure_is_count (figure))
    {
      gprof_trial_set_value (self, self->set->episodes->len);
      if (figure == GPROF_FIGURE_LATE)
        gprof_trial_widen (self, self->value, self->value + set->n_unfinished + set->n_orphans, doubt);
    }
  else if (set->episodes->len > 0 && set->n_timed + set->n_orphans == 0)
    self->doubt = _ ("that marker is an instant, which has a count but no length.");
  else
    {
      gprof_trial_set_value (self, compute_figure (set, figure, FALSE));
      gprof_trial_widen (self, self->value, compute_figure (set, figure, TRUE), doubt);
    }
}

/* Stalls that the profile knows too little of may be the group's too. */
static void
measure_group (GprofTrial *self)
{
  GPtrArray *groups = gprof_analysis_get_groups (self->analysis);
  GprofFigure figure = self->limit->figure;
  const char *similar = NULL;
  gint64 count = 0, total = 0, worst = 0;
  gboolean is_open = FALSE;

  gprof_trial_set_value (self, 0);
  for (guint i = 0; i < groups->len; i++)
    {
      const GprofGroup *group = g_ptr_array_index (groups, i);

      if (g_str_equal (group->signature.text, self->limit->name))
        measure_markers (self, &(self->group = group)->set);
      else if (gprof_signature_may_hide (&group->signature, self->limit->name))
        {
          similar = similar ?: group->signature.text;
          count += group->set.episodes->len;
          total += group->set.total;
          worst = MAX (worst, group->set.worst);
          is_open |= group->set.n_unfinished + group->set.n_orphans > 0;
        }
    }
  if (similar == NULL)
    return;

  gint64 most = figure == GPROF_FIGURE_COUNT         ? self->most + count
                : is_open || self->most == UNBOUNDED ? UNBOUNDED
                : figure == GPROF_FIGURE_TOTAL
                    ? self->most + total
                    : MAX (worst, self->group != NULL ? self->group->set.worst : 0);
  gprof_trial_widen (
      self, figure == GPROF_FIGURE_P50 || figure == GPROF_FIGURE_P95 ? 0 : self->least, most,
      gprof_text_format (
          self->out,
          _ ("for lack of symbols or samples, the stalls of “%s” cannot be told from this group's."),
          similar));
}

static void
measure_stalls (GprofTrial *self)
{
  GprofAnalysis *analysis = self->analysis;

  if (!analysis->watches_loop)
    {
      self->doubt = _ ("no main loop was watched for stalls, so none could have been seen.");
      return;
    }

  if (self->limit->subject == GPROF_SUBJECT_GROUP)
    measure_group (self);
  else
    measure_markers (self, &analysis->stalls);
  if ((self->set == NULL || self->set->episodes->len == 0) && self->limit->figure == GPROF_FIGURE_WORST &&
      self->limit->value > 0)
    {
      gint64 threshold = gprof_analysis_get_stall_threshold (analysis);

      gprof_trial_widen (
          self, 0, threshold - 1,
          gprof_text_format (self->out,
                             _ ("turns of the loop under %g ms were not recorded. Set GPROF_STALL lower."),
                             threshold / 1e6));
    }
}

static void
measure_starvation (GprofTrial *self)
{
  GprofAnalysis *analysis = self->analysis;

  if (!gprof_analysis_watches_sources (analysis))
    {
      self->doubt =
          _ ("starvation shows only in a main loop that is watched for stalls, with the probe main-loop.");
      return;
    }

  measure_markers (self, &analysis->starvations);
  if (self->set->episodes->len == 0 && self->limit->figure == GPROF_FIGURE_WORST && self->limit->value > 0)
    gprof_trial_widen (self, 0, gprof_analysis_get_stall_threshold (analysis) - 1,
                       _ ("waits under the stall threshold were not recorded. Set GPROF_STALL lower."));
}

static void
measure_named_marker (GprofTrial *self)
{
  for (guint i = 0; i < self->analysis->markers->len; i++)
    {
      const GprofMarkerSet *set = g_ptr_array_index (self->analysis->markers, i);

      if (g_str_equal (set->name, self->limit->name))
        {
          measure_markers (self, set);
          return;
        }
    }
  self->doubt = _ ("no marker of that name occurred. Check its spelling against the list in the report.");
}

static void
flag_stacks (GprofTrial *self, const guint32 *groups)
{
  const GprofFrameClasses *classes = &self->analysis->classes;

  self->stacks = g_new0 (guint8, classes->stacks->length + 1);
  for (guint32 i = 0; i < classes->stacks->length; i++)
    self->stacks[i] =
        groups == NULL || groups[gprof_stack_get_leaf (classes, i)] == 0 ||
        (self->limit->figure == GPROF_FIGURE_TOTAL && classes->stacks->parents[i] != GPROF_NONE &&
         self->stacks[classes->stacks->parents[i]]);
}

static void
measure_function (GprofTrial *self)
{
  enum
  {
    WANTED,
    CUT,
    N_GROUPS
  };
  GprofProfile *profile = self->analysis->profile;
  const GprofTimes *times = &self->analysis->times;
  g_autofree guint32 *groups = g_new (guint32, gprof_profile_get_n_functions (profile));
  gboolean is_found = FALSE;

  for (guint32 i = 0; i < gprof_profile_get_n_functions (profile); i++)
    {
      const GprofFunction *function = gprof_profile_get_function (profile, i);

      groups[i] = function->kind == GPROF_FUNCTION_CUT ? CUT : GPROF_NONE;
      if (function->kind != GPROF_FUNCTION_WAIT && g_str_equal (function->name, self->limit->name))
        groups[i] = WANTED;
      is_found |= groups[i] == WANTED;
    }
  if (!is_found)
    {
      self->doubt = _ ("no stack holds a function of that name. It may be misspelt, stripped of its symbol, "
                       "or too quick to have been sampled.");
      return;
    }

  g_autofree GprofTotal *totals = gprof_totals_new (profile, groups, N_GROUPS);
  gboolean is_total = self->limit->figure == GPROF_FIGURE_TOTAL;
  gint64 hidden = times->unsampled + (is_total ? totals[CUT].total.time : 0);

  gprof_trial_set_value (self, is_total ? totals[WANTED].total.time : totals[WANTED].self.time);
  gprof_trial_widen (
      self, self->value, MIN (self->value + hidden, times->by_state[GPROF_SAMPLE_RUNNING]),
      gprof_text_format (self->out,
                         _ ("%s of CPU time has no stack, or only part of one, and may be this function's."),
                         gprof_text_format_duration (self->out, hidden)));
  flag_stacks (self, groups);
}

static void
measure_present (GprofTrial *self, const GprofMarkerSet *set, const char *absence)
{
  if (set->episodes->len > 0)
    measure_markers (self, set);
  else
    self->doubt = absence;
}

static void
measure (GprofTrial *self)
{
  GprofAnalysis *analysis = self->analysis;
  const gint64 *times = analysis->times.by_state;
  GprofFigure figure = self->limit->figure;

  switch (self->limit->subject)
    {
    case GPROF_SUBJECT_STALLS:
    case GPROF_SUBJECT_GROUP:
      measure_stalls (self);
      break;
    case GPROF_SUBJECT_STARVATION:
      measure_starvation (self);
      break;
    case GPROF_SUBJECT_FRAMES:
      measure_present (self, &analysis->frames, _ ("no frame was drawn."));
      break;
    case GPROF_SUBJECT_STARTUP:
      measure_present (self, &analysis->startups, _ ("the profile holds no start-up."));
      break;
    case GPROF_SUBJECT_MARKER:
      measure_named_marker (self);
      break;
    case GPROF_SUBJECT_FUNCTION:
      measure_function (self);
      break;
    case GPROF_SUBJECT_HEAP:
    case GPROF_SUBJECT_OBJECTS:
      gprof_trial_measure_heap (self);
      return;
    default:
      self->doubt = _ ("the profile holds no samples.");
      if (times[GPROF_SAMPLE_RUNNING] + times[GPROF_SAMPLE_BLOCKED] + times[GPROF_SAMPLE_IDLE] +
              analysis->times.unsampled_waits >
          0)
        gprof_trial_set_value (self, times[GPROF_SAMPLE_RUNNING]);
      flag_stacks (self, NULL);
    }

  /* What is missing can only add to a sum or a maximum, but can move a percentile either way. */
  const char *gap = find_gap (self);
  if (gap != NULL && self->has_value)
    gprof_trial_widen (self, figure == GPROF_FIGURE_P50 || figure == GPROF_FIGURE_P95 ? 0 : self->least,
                       UNBOUNDED, gap);
  else if (gap != NULL)
    self->doubt = gprof_text_format (self->out, _ ("%s Besides, %s"), self->doubt, gap);
}

static gboolean
fails (const GprofLimit *limit, gint64 value)
{
  return value == limit->value ? limit->fails_at : (value > limit->value) == limit->fails_above;
}

static void
blame_markers (GprofTrial *self, GArray *episodes)
{
  /* A limit on single lengths is the fault of those that are over it. */
  gboolean is_of_each = self->limit->figure >= GPROF_FIGURE_P50;
  const GprofMarker *instant = NULL;

  for (guint i = 0; i < self->set->episodes->len; i++)
    {
      const GprofEpisode *episode = &g_array_index (self->set->episodes, GprofEpisode, i);

      if (episode->marker->phase == GPROF_MARKER_INSTANT && episode->marker->stack != GPROF_NONE)
        instant = instant ?: episode->marker;
      else if (!is_of_each || fails (self->limit, gprof_episode_get_length (episode)))
        g_array_append_vals (episodes, episode, 1);
    }

  if (instant != NULL)
    {
      gprof_text_add (self->out, GPROF_STYLE_PLAIN, _ ("    first at %.3f s"), instant->start / 1e9);
      gprof_text_end_line (self->out);
      gprof_section_stack (self->out, self->analysis, instant->stack);
    }
}

static void
add_blame (GprofTrial *self)
{
  GprofProfile *profile = self->analysis->profile;
  g_autoptr (GArray) episodes = g_array_new (FALSE, FALSE, sizeof (GprofEpisode));

  if (self->set != NULL)
    blame_markers (self, episodes);
  for (guint32 i = 0; self->set == NULL && i < gprof_profile_get_n_threads (profile); i++)
    g_array_append_vals (episodes, &(GprofEpisode){ i, { G_MININT64 / 4, G_MAXINT64 / 4 } }, 1);

  if (self->set == &self->analysis->stalls)
    gprof_section_list_stalls (self->out, self->analysis, episodes);
  else if (self->set == &self->analysis->starvations)
    gprof_section_list_starvations (self->out, self->analysis, episodes);
  else
    {
      g_autoptr (GprofBlame) blame =
          gprof_analysis_blame (self->analysis, (GprofEpisode *) episodes->data, episodes->len, self->stacks);

      gprof_section_blame (self->out, self->analysis, blame, MAX_PARTS);
    }
}

static void
explain (GprofTrial *self, GprofVerdict verdict)
{
  static const char *const words[] = { N_ ("Passed"), N_ ("FAILED"), N_ ("CANNOT JUDGE") };
  GprofText *out = self->out;
  GprofQuantity quantity = gprof_figure_get_quantity (self->limit->subject, self->limit->figure);
  const char *value =
      quantity == GPROF_QUANTITY_COUNT   ? gprof_text_format (out, "%" G_GINT64_FORMAT, self->value)
      : quantity == GPROF_QUANTITY_BYTES ? gprof_text_format_amount (out, self->value, GPROF_UNIT_BYTES)
                                         : gprof_text_format (out, "%.3f ms", self->value / 1e6);

  gprof_text_add (out, verdict == GPROF_VERDICT_PASS ? GPROF_STYLE_GOOD : GPROF_STYLE_BAD, "%s",
                  _ (words[verdict]));
  gprof_text_add (out, GPROF_STYLE_PLAIN, " %s", self->limit->text);
  if (self->has_value)
    gprof_text_add (out, GPROF_STYLE_PLAIN, _ (": measured %s"), value);
  gprof_text_end_line (out);

  if (verdict == GPROF_VERDICT_UNKNOWN)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2,
                              gprof_text_format (out, _ ("Reason: %s"), self->doubt));
  else if (self->remark != NULL)
    gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, 2, self->remark);
  else if (verdict == GPROF_VERDICT_FAIL && self->limit->fails_above &&
           self->limit->figure == GPROF_FIGURE_LIVE)
    gprof_trial_blame_heap (self);
  else if (verdict == GPROF_VERDICT_FAIL && self->limit->fails_above && self->group != NULL)
    gprof_section_group (out, self->analysis, self->group, MAX_PARTS);
  else if (verdict == GPROF_VERDICT_FAIL && self->limit->fails_above &&
           self->limit->subject != GPROF_SUBJECT_GROUP)
    add_blame (self);
}

GprofVerdict
gprof_gate_judge (GprofProfile *profile, GPtrArray *limits, const GprofLayout *layout, char **text)
{
  g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (profile);
  GprofText *out = gprof_text_new (layout);
  GprofVerdict overall = GPROF_VERDICT_PASS;

  for (guint i = 0; i < limits->len; i++)
    {
      GprofTrial trial = { out, analysis, g_ptr_array_index (limits, i) };
      GprofVerdict verdict = GPROF_VERDICT_UNKNOWN;

      measure (&trial);
      if (trial.has_value && fails (trial.limit, trial.least) == fails (trial.limit, trial.most))
        verdict = fails (trial.limit, trial.least) ? GPROF_VERDICT_FAIL : GPROF_VERDICT_PASS;
      explain (&trial, verdict);
      g_free (trial.stacks);
      if (overall != GPROF_VERDICT_FAIL && verdict != GPROF_VERDICT_PASS)
        overall = verdict;
    }
  *text = gprof_text_finish (out);
  return overall;
}
