/* The sentences that open a report. Each function in `finders` adds what it finds, and the costliest are
 * kept. */

#include "gprof-verdict-private.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-kinds-private.h"
#include "gprof-blockers-private.h"
#include "gprof-heap-words-private.h"
#include "gprof-origins-private.h"
#include "gprof-scripts-private.h"
#include "gprof-sections-private.h"

#define MAX_FINDINGS 3
#define SECOND G_GINT64_CONSTANT (1000000000)
/* A stall that the recording's end cut off is a freeze from this length. */
#define MIN_FREEZE SECOND
/* Fewer dispatches are a few stalls, and not a load. */
#define MIN_DISPATCHES 10
/* Costs that are no times. Only a program that hangs comes before them. */
#define COST_OF_LEAK (G_MAXINT64 - 1)
#define COST_OF_ABSENCE (G_MAXINT64 - 2)

typedef struct
{
  GprofText *out;
  GprofAnalysis *analysis;
  GPtrArray *groups;
  /* Candidate */
  GArray *candidates;
  /* The groups that an earlier finder has told of, so that no later one repeats them. */
  guint8 *told_groups;
} Verdict;

typedef struct
{
  GprofFinding finding;
  /* How much it cost the user, in nanoseconds. */
  gint64 cost;
} Candidate;

static void
add (Verdict *self, gint64 cost, GprofFinding finding)
{
  if (finding.group != GPROF_NONE)
    self->told_groups[finding.group] = TRUE;
  g_array_append_vals (self->candidates, &(Candidate){ finding, cost }, 1);
}

static const char *
format_duration (Verdict *self, gint64 time)
{
  return gprof_text_format_duration (self->out, time);
}

/* Such as “, 80% of it inside load (90% waiting in a read)”. A clue that is only CALLBACK again is left out.
 */
static const char *
describe_blame (Verdict *self, const GprofEpisode *episodes, guint n_episodes, const GprofBlame *blame,
                GprofCause cause, const char *callback)
{
  GprofText *out = self->out;
  const GprofExplanation *explanation = gprof_explain (out, self->analysis, blame, 1);
  gint64 cpu_wait = blame->by_cause[GPROF_CAUSE_CPU_WAIT];
  const char *place = "";
  const char *causes =
      gprof_text_format (out, "%s %s", gprof_text_format_share (out, blame->by_cause[cause], blame->time),
                         gprof_cause_describe (cause));

  if (cause != GPROF_CAUSE_CPU_WAIT && cpu_wait > blame->time / 4)
    causes =
        gprof_text_format (out, "%s, %s %s", causes, gprof_text_format_share (out, cpu_wait, blame->time),
                           gprof_cause_describe (GPROF_CAUSE_CPU_WAIT));
  if (explanation->clue != NULL && explanation->clue_time > blame->time / 5 &&
      !g_str_equal (explanation->clue, callback))
    place = gprof_text_format (out, _ (", %s of it inside %s"),
                               gprof_text_format_share (out, explanation->clue_time, blame->time),
                               explanation->clue);

  const GprofBlocker *blocker = *gprof_list_blockers (out, self->analysis, episodes, n_episodes);
  if (blocker == NULL || blocker->time < blame->time / 3)
    return gprof_text_format (out, "%s (%s)", place, causes);
  /* The words for a holder name the cause too. */
  if (blocker->holder_tid != 0 && blocker->time > blame->time / 4 * 3)
    return gprof_text_format (out, "%s: %s", place, gprof_describe_blocker_chain (out, blocker));
  return gprof_text_format (out, "%s (%s): %s", place, causes, gprof_describe_blocker_chain (out, blocker));
}

/* Such as “ (callback rebuild_index, queued by on_tag_renamed, notes.c:12)”, for STALLS of GROUP. */
static const char *
name_culprit (Verdict *self, const GprofGroup *group, const GprofEpisode *stalls, guint n_stalls)
{
  const char *name = gprof_describe_group_origin (self->out, group);

  return *name != '\0'
             ? gprof_text_format (self->out, " (%s%s)", name,
                                  gprof_describe_main_origin (self->out, self->analysis, stalls, n_stalls))
             : "";
}

static void
find_deadlocks (Verdict *self)
{
  g_autoptr (GPtrArray) cycles = gprof_analysis_list_deadlocks (self->analysis);

  for (guint i = 0; i < cycles->len; i++)
    {
      GArray *cycle = cycles->pdata[i];

      add (self, G_MAXINT64,
           (GprofFinding){ "deadlock", gprof_describe_deadlock (self->out, self->analysis, cycle),
                           gprof_deadlock_get_length (cycle), GPROF_NONE });
    }
}

static void
find_freeze (Verdict *self)
{
  const GprofStall *longest = NULL;
  guint32 index = GPROF_NONE;
  gint64 length = MIN_FREEZE - 1;

  for (guint i = 0; i < self->groups->len; i++)
    {
      const GprofGroup *group = g_ptr_array_index (self->groups, i);

      for (guint j = 0; j < group->stalls->len; j++)
        {
          const GprofStall *stall = &g_array_index (group->stalls, GprofStall, j);

          if (stall->marker->phase == GPROF_MARKER_UNFINISHED &&
              stall->marker->end - stall->marker->start > length)
            {
              length = stall->marker->end - stall->marker->start;
              longest = stall;
              index = i;
            }
        }
    }
  if (longest == NULL)
    return;

  const GprofGroup *group = g_ptr_array_index (self->groups, index);
  GprofEpisode episode = { longest->thread,
                           { longest->marker->start, longest->marker->end },
                           longest->marker };
  g_autoptr (GprofBlame) blame = gprof_analysis_blame (self->analysis, &episode, 1, NULL);
  const char *origin = name_culprit (
      self, &(GprofGroup){ .callback = longest->callback, .source = longest->source }, &episode, 1);

  add (self, G_MAXINT64,
       (GprofFinding){
           "frozen",
           gprof_text_format (
               self->out, _ ("When the recording ended the main loop%s had been frozen for %s%s%s."), origin,
               format_duration (self, length),
               gprof_describe_thread (self->out, self->analysis->profile, longest->thread),
               describe_blame (self, &episode, 1, blame, group->signature.cause, longest->callback)),
           length, index });
  self->told_groups[index] = length > group->set.total / 2;
}

/* Whether over half of GROUP's time is in SET. */
static gboolean
is_mostly_in (const GprofGroup *group, const GprofMarkerSet *set)
{
  gint64 time = 0;

  for (guint i = 0; i < group->set.episodes->len; i++)
    {
      const GprofEpisode *stall = &g_array_index (group->set.episodes, GprofEpisode, i);

      time += gprof_marker_set_measure_overlap (set, stall->thread, stall->span);
    }
  return time > group->set.total / 2;
}

/* Mesa's software renderer draws on threads of its own, which block signals and so have no stacks. */
static gint64
sum_software_gl (GprofAnalysis *analysis)
{
  static const char drivers[] = "swrast_dri.so kms_swrast_dri.so libvulkan_lvp.so";
  GprofProfile *profile = analysis->profile;
  const GprofStacks *stacks = analysis->classes.stacks;
  g_autofree guint8 *is_driver = g_new0 (guint8, gprof_profile_get_n_libraries (profile));
  g_autofree guint8 *is_drawing = g_new0 (guint8, stacks->length);
  gint64 time = 0;

  for (guint32 i = 0; i < gprof_profile_get_n_libraries (profile); i++)
    {
      const char *name = gprof_profile_get_library (profile, i)->name;

      is_driver[i] = gprof_name_is_listed (drivers, name, strlen (name));
    }
  for (guint32 i = 0; i < stacks->length; i++)
    {
      guint32 library =
          gprof_profile_get_function (profile, gprof_stack_get_leaf (&analysis->classes, i))->library;

      is_drawing[i] = (library != GPROF_NONE && is_driver[library]) ||
                      (stacks->parents[i] != GPROF_NONE && is_drawing[stacks->parents[i]]);
    }

  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, t);
      const GprofSamples *samples = thread->samples;
      gboolean is_renderer = g_str_has_prefix (thread->name, "llvmpipe-");

      for (guint32 i = 0; i < samples->length; i++)
        if (samples->states[i] == GPROF_SAMPLE_RUNNING &&
            (is_renderer || (samples->stacks[i] != GPROF_NONE && is_drawing[samples->stacks[i]])))
          time += samples->durations[i];
    }
  return time;
}

static void
find_software_gl (Verdict *self)
{
  GprofAnalysis *analysis = self->analysis;
  gint64 time = sum_software_gl (analysis), cpu = analysis->times.by_state[GPROF_SAMPLE_RUNNING];

  if (time == 0 || time < cpu / 10)
    return;

  /* It is the reason for slow frames, so it comes before them. */
  add (self, MAX (time, analysis->late_frames.total + 1),
       (GprofFinding){ "software-gl",
                       gprof_text_format (self->out,
                                          _ ("GL is drawn in software, not on a GPU: Mesa's software "
                                             "renderer took %s of the CPU time (%s)."),
                                          gprof_text_format_share (self->out, time, cpu),
                                          format_duration (self, time)),
                       time, GPROF_NONE });
}

static void
find_late_frames (Verdict *self)
{
  GprofAnalysis *analysis = self->analysis;
  const GprofMarkerSet *late = &analysis->late_frames;

  if (late->episodes->len == 0)
    return;

  g_autoptr (GprofBlame) blame =
      gprof_analysis_blame (analysis, (GprofEpisode *) late->episodes->data, late->episodes->len, NULL);
  add (self, late->total,
       (GprofFinding){ "late-frames",
                       gprof_text_format (
                           self->out,
                           g_dngettext (GETTEXT_PACKAGE, "%u of %u frames was late, and took %s%s.",
                                        "%u of %u frames were late, and took %s%s.", late->episodes->len),
                           late->episodes->len, analysis->frames.episodes->len,
                           format_duration (self, late->total),
                           describe_blame (self, (GprofEpisode *) late->episodes->data, late->episodes->len,
                                           blame, gprof_blame_find_own_cause (blame), "")),
                       late->total, GPROF_NONE });
  for (guint i = 0; i < self->groups->len; i++)
    self->told_groups[i] |= is_mostly_in (g_ptr_array_index (self->groups, i), late);
}

static void
find_starvation (Verdict *self)
{
  const GprofMarkerSet *set = &self->analysis->starvations;
  guint count = set->episodes->len;

  if (count == 0)
    return;

  const char *longest =
      gprof_describe_starvation (self->out, self->analysis, gprof_marker_set_find_longest (set));
  add (self, set->total,
       (GprofFinding){
           "starvation",
           count == 1
               ? gprof_text_format (self->out, _ ("A source was starved for %s."), longest)
               : gprof_text_format (self->out,
                                    _ ("Sources were starved %u times, for %s in all, and at worst for %s."),
                                    count, format_duration (self, set->total), longest),
           set->total, GPROF_NONE });
}

static void
find_saturation (Verdict *self)
{
  GprofText *out = self->out;
  GprofAnalysis *analysis = self->analysis;
  GprofSaturation found;

  if (!gprof_analysis_find_saturation (analysis, &found))
    return;

  gint64 length = found.span.end - found.span.start;
  gboolean has_source = found.busiest.time > length / 3 && found.busiest.count >= MIN_DISPATCHES;
  const char *culprit = "";
  guint32 index = GPROF_NONE;

  /* Other sentences tell more about starvation, frames and a few long stalls. */
  if (gprof_marker_set_measure_overlap (&analysis->starvations, found.thread, found.span) > length / 2 ||
      gprof_marker_set_measure_overlap (&analysis->late_frames, found.thread, found.span) > length / 2 ||
      (!has_source &&
       gprof_marker_set_measure_overlap (&analysis->stalls, found.thread, found.span) > length / 2))
    return;

  for (guint i = self->groups->len; has_source && i-- > 0;)
    {
      const GprofGroup *group = g_ptr_array_index (self->groups, i);
      const GprofEpisode *stall = gprof_marker_set_find_longest (&group->set);

      if (g_str_equal (group->source, found.busiest.source) &&
          g_str_equal (gprof_analysis_name_script_callback (analysis, stall), found.busiest.callback))
        self->told_groups[index = i] = TRUE;
    }
  if (has_source)
    culprit = gprof_text_format (out, _ ("; %s of that time went to %s, in %u dispatches"),
                                 gprof_text_format_share (out, found.busiest.time, length),
                                 gprof_describe_source (out, found.busiest.source, found.busiest.callback),
                                 (guint) found.busiest.count);
  add (self, length,
       (GprofFinding){
           "saturated",
           gprof_text_format (out, _ ("The main loop was saturated for %s%s, and idle for %s of it%s."),
                              format_duration (self, length),
                              gprof_describe_thread (out, analysis->profile, found.thread),
                              format_duration (self, found.idle), culprit),
           length, index });
}

static void
find_stalls (Verdict *self)
{
  for (guint i = 0, n_told = 0; i < self->groups->len && n_told < MAX_FINDINGS; i++)
    {
      const GprofGroup *group = g_ptr_array_index (self->groups, i);
      const GprofMarkerSet *set = &group->set;
      guint count = set->episodes->len;

      if (self->told_groups[i])
        continue;
      add (self, set->total,
           (GprofFinding){ "stalls",
                           gprof_text_format (
                               self->out,
                               g_dngettext (GETTEXT_PACKAGE, "%u stall%s held the main loop for %s%s.",
                                            "%u stalls%s held the main loop for %s%s.", count),
                               count,
                               name_culprit (self, group, (const GprofEpisode *) set->episodes->data, count),
                               format_duration (self, set->total),
                               describe_blame (self, (GprofEpisode *) set->episodes->data, count,
                                               group->blame, group->signature.cause, group->callback)),
                           set->total, i });
      n_told++;
    }
}

static void
find_busy_machine (Verdict *self)
{
  GprofAnalysis *analysis = self->analysis;
  gint64 waiting = 0, running = 0;

  for (guint32 i = 0; i < gprof_profile_get_n_threads (analysis->profile); i++)
    if (gprof_profile_get_thread (analysis->profile, i)->is_main &&
        analysis->thread_times[i].by_state[GPROF_SAMPLE_RUNNABLE] > waiting)
      {
        waiting = analysis->thread_times[i].by_state[GPROF_SAMPLE_RUNNABLE];
        running = analysis->thread_times[i].by_state[GPROF_SAMPLE_RUNNING];
      }
  if (waiting < SECOND / 10 || waiting < running / 2 || waiting < analysis->stalls.total / 5)
    return;

  /* The other findings include this time, and say where it was lost. */
  add (self, waiting / 4,
       (GprofFinding){
           "busy-machine",
           gprof_text_format (
               self->out, _ ("The machine was too busy: the main thread waited %s for a CPU and ran for %s."),
               format_duration (self, waiting), format_duration (self, running)),
           waiting, GPROF_NONE });
}

static gboolean
has_gaps (GprofAnalysis *analysis)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (analysis->profile); i++)
    if (gprof_note_tells_of_gap (gprof_profile_get_note (analysis->profile, i), FALSE))
      return TRUE;
  return gprof_analysis_was_paused (analysis);
}

/* Says that nothing is wrong, or that the profile cannot tell. */
static void
find_absence (Verdict *self)
{
  GprofAnalysis *analysis = self->analysis;
  const GprofProfileInfo *info = gprof_profile_get_info (analysis->profile);
  const char *length = format_duration (self, info->end - info->start);
  gboolean is_known = analysis->watches_loop && !has_gaps (analysis);
  const char *text;

  if (self->groups->len > 0 || self->candidates->len > 0)
    return;
  if (!analysis->watches_loop)
    text = _ ("No main loop was watched for stalls in these %s, so the profile cannot tell whether there "
              "were any.");
  else if (!is_known)
    text = _ ("No stall was recorded in %s, but some of the run is missing, so there may have been some.");
  else if (analysis->frames.episodes->len > 0)
    text = _ ("The main loop kept up: there was no stall and no late frame in %s.");
  else
    text = _ ("The main loop kept up: there was no stall in %s.");
  add (self, COST_OF_ABSENCE,
       (GprofFinding){ is_known ? "fine" : "unknown", gprof_text_format (self->out, text, length), 0,
                       GPROF_NONE });
}

static int
compare_costs (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const Candidate *) b)->cost, ((const Candidate *) a)->cost);
}

GArray *
gprof_verdict_new (GprofText *out, GprofAnalysis *analysis)
{
  /* What the user felt comes before find_absence(), and what only explains it after. */
  static void (*const finders[]) (Verdict *) = { find_deadlocks,  find_freeze,      find_starvation,
                                                 find_saturation, find_late_frames, find_stalls,
                                                 find_absence,    find_software_gl, find_busy_machine };
  GPtrArray *groups = gprof_analysis_get_groups (analysis);
  g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (Candidate));
  g_autofree guint8 *told_groups = g_new0 (guint8, groups->len);
  Verdict self = { out, analysis, groups, candidates, told_groups };
  GArray *findings = g_array_new (FALSE, FALSE, sizeof (GprofFinding));

  for (guint i = 0; i < G_N_ELEMENTS (finders); i++)
    finders[i](&self);

  /* Whoever watched the heap is told of it, and last if it does not leak. */
  g_autoptr (GArray) of_heap = gprof_judge_heap (out, analysis);
  for (guint i = 0; i < of_heap->len;)
    if (g_str_equal (g_array_index (of_heap, GprofFinding, i).kind, GPROF_FINDING_LEAK))
      {
        add (&self, COST_OF_LEAK, g_array_index (of_heap, GprofFinding, i));
        g_array_remove_index (of_heap, i);
      }
    else
      i++;
  g_array_sort (candidates, compare_costs);
  for (guint i = 0; i < MIN (candidates->len, MAX_FINDINGS - of_heap->len); i++)
    g_array_append_val (findings, g_array_index (candidates, Candidate, i).finding);
  g_array_append_vals (findings, of_heap->data, of_heap->len);
  return findings;
}
