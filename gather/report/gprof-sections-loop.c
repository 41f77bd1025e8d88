/* The sections that explain a stretch of time by its stacks: stalls, frames and start-up. */

#include <glib/gi18n-lib.h>

#include "gprof-blockers-private.h"
#include "gprof-origins-private.h"
#include "gprof-sections-private.h"

#define NEARLY_ALL 0.95

const char *
gprof_describe_place (GprofText *out, GprofAnalysis *analysis, guint32 index, guint32 line)
{
  const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);
  GprofFrameClass flags = analysis->classes.flags[index];

  if (function->kind == GPROF_FUNCTION_LABEL)
    return _ ("label");
  if (function->file != NULL && (flags & GPROF_CLASS_APPLICATION || function->library == GPROF_NONE))
    {
      const char *slash = strrchr (function->file, '/');
      const char *name = slash != NULL ? slash + 1 : function->file;

      return line > 0 ? gprof_text_format (out, "%s:%u", name, line) : name;
    }
  return function->library == GPROF_NONE || flags & GPROF_CLASS_UNNAMED
             ? ""
             : gprof_profile_get_library (analysis->profile, function->library)->name;
}

const char *
gprof_describe_cause (GprofText *out, GprofAnalysis *analysis, GprofCause cause, guint32 stack)
{
  if (stack != GPROF_NONE && (cause == GPROF_CAUSE_BLOCKED || cause == GPROF_CAUSE_FILE_SYSTEM))
    {
      const GprofFunction *leaf =
          gprof_profile_get_function (analysis->profile, gprof_stack_get_leaf (&analysis->classes, stack));

      if (leaf->system_call != NULL)
        return gprof_text_format (out, "%s %s", gprof_cause_describe (cause), leaf->name);
    }
  return gprof_cause_describe (cause);
}

const char *
gprof_describe_few_samples (GprofText *out, guint n_samples)
{
  return gprof_text_format (
      out, g_dngettext (GETTEXT_PACKAGE, "from only %u sample", "from only %u samples", n_samples),
      n_samples);
}

/* A line has its time unless it has nearly all of the part's, or no more than the line above. */
void
gprof_section_lines (GprofText *out, const GprofExplanationPart *part)
{
  gboolean has_times = part->n_lines > 0 && part->lines[0]->time < NEARLY_ALL * part->time;
  gint64 shown = 0;

  gprof_text_begin_table (out, "rlf");
  for (guint32 i = 0; i < part->n_lines; i++)
    {
      const GprofStackLine *line = part->lines[i];
      gboolean has_time = has_times && shown < NEARLY_ALL * line->time;
      const char *place = line->place;

      if (line->n_skipped > 0)
        place = gprof_text_format (out, "%s%s%s", place, *place != '\0' ? " " : "",
                                   gprof_text_format (out, _ ("(through %u more)"), line->n_skipped));
      shown = has_time ? line->time : shown;
      gprof_text_add_row (out, GPROF_STYLE_PLAIN,
                          has_time ? gprof_text_format_duration (out, line->time) : "", line->name, place);
    }
  gprof_text_end_table (out, 8);
}

void
gprof_section_stack (GprofText *out, GprofAnalysis *analysis, guint32 stack)
{
  gprof_section_lines (out, gprof_explain_stack (out, analysis, stack));
}

static void
add_explanation (GprofText *out, const GprofExplanation *explanation)
{
  for (guint32 i = 0; i < explanation->n_parts; i++)
    {
      const GprofExplanationPart *part = explanation->parts[i];

      gprof_text_add_paragraph (out, GPROF_STYLE_STRONG, 4, part->text);
      gprof_section_lines (out, part);
      if (part->spread != NULL)
        gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, 8, part->spread);
    }
  if (explanation->rest != NULL)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 4, explanation->rest);
}

void
gprof_section_blame (GprofText *out, GprofAnalysis *analysis, const GprofBlame *blame, guint max_parts)
{
  add_explanation (out, gprof_explain (out, analysis, blame, max_parts));
}

const char *
gprof_describe_length (GprofText *out, const GprofEpisode *episode)
{
  const char *length = gprof_text_format_duration (out, gprof_episode_get_length (episode));

  if (episode->marker->phase == GPROF_MARKER_ORPHAN)
    return _ ("an unknown time");
  return episode->marker->phase == GPROF_MARKER_UNFINISHED
             ? gprof_text_format (out, _ ("%s and not over"), length)
             : length;
}

const char *
gprof_describe_thread (GprofText *out, GprofProfile *profile, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (profile, index);
  const GprofProcess *process = gprof_profile_get_process (profile, thread->process);

  if (!thread->is_main)
    return gprof_text_format (out, _ (", on thread %s (%d)"), thread->name, thread->tid);
  return thread->process > 0
             ? gprof_text_format (out, _ (", in process %s (%d)"), process->name, process->pid)
             : "";
}

static void
add_stall (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *stall, gboolean has_stacks)
{
  g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, stall, 1, NULL);
  const char *callback = gprof_analysis_name_callback (analysis, stall->marker, blame);
  const char *source = gprof_analysis_get_text (analysis, stall->marker, GPROF_KEY_SOURCE);

  gprof_text_add (out, GPROF_STYLE_BAD, "  %s", gprof_describe_length (out, stall));
  gprof_text_add (out, GPROF_STYLE_PLAIN, _ (" at %.3f s"), stall->span.start / 1e9);
  if (*callback != '\0')
    {
      gprof_text_add (out, GPROF_STYLE_PLAIN, "%s", _ (", callback "));
      gprof_text_add (out, GPROF_STYLE_STRONG, "%s", callback);
    }
  if (*source != '\0')
    gprof_text_add (out, GPROF_STYLE_PLAIN, _ (", source \"%s\""), source);
  gprof_text_add (out, GPROF_STYLE_PLAIN, "%s",
                  gprof_describe_thread (out, analysis->profile, stall->thread));
  if (!has_stacks)
    gprof_text_add (out, GPROF_STYLE_PLAIN, ", %s", gprof_cause_describe (blame->cause));
  gprof_text_end_line (out);
  if (has_stacks)
    {
      gprof_section_blame (out, analysis, blame, 2);
      gprof_section_blockers (out, gprof_list_blockers (out, analysis, stall, 1));
    }
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (gprof_episode_get_length (b), gprof_episode_get_length (a));
}

GArray *
gprof_choose_longest (GprofText *out, GArray *episodes, guint rows_for_each)
{
  GArray *longest = g_array_copy (episodes);

  g_array_sort (longest, compare_lengths);
  if (out->layout.rows > 0)
    g_array_set_size (longest, MIN (longest->len, (out->layout.rows - 1) / rows_for_each + 1));
  return longest;
}

const char *
gprof_describe_stalls (GprofText *out, GprofAnalysis *analysis)
{
  gint64 threshold = gprof_analysis_get_stall_threshold (analysis);
  guint count = analysis->stalls.episodes->len;

  if (count == 0)
    return threshold > 0 ? gprof_text_format (out, _ ("none of %g ms or more"), threshold / 1e6) : _ ("none");
  return gprof_text_format (out, _ ("%u, holding the main loop for %s"), count,
                            gprof_text_format_duration (out, analysis->stalls.total));
}

void
gprof_section_list_stalls (GprofText *out, GprofAnalysis *analysis, GArray *stalls)
{
  g_autoptr (GArray) longest = gprof_choose_longest (out, stalls, 1);

  for (guint i = 0; i < longest->len; i++)
    add_stall (out, analysis, &g_array_index (longest, GprofEpisode, i),
               out->layout.rows == 0 || 2 * i < out->layout.rows);
  gprof_text_add_rest (out, stalls->len - longest->len);
}

void
gprof_section_group (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group, guint max_parts)
{
  const GprofStallGroup *words = gprof_describe_group (out, analysis, group, max_parts);

  gprof_text_add (out, GPROF_STYLE_BAD, "  %s", words->text);
  if (max_parts == 0)
    gprof_text_add (out, GPROF_STYLE_PLAIN, ", %s", words->cause_text);
  gprof_text_end_line (out);
  if (out->layout.rows == 0)
    {
      gprof_text_add (out, GPROF_STYLE_FAINT, _ ("    signature %s"), words->signature);
      gprof_text_end_line (out);
    }
  if (max_parts > 0)
    {
      add_explanation (out, words->explanation);
      gprof_section_blockers (out, words->blockers);
      gprof_section_origins (out, words);
    }
}

static void
add_groups (GprofText *out, GprofAnalysis *analysis)
{
  GPtrArray *groups = gprof_analysis_get_groups (analysis);
  guint n_rows = gprof_text_limit (out, groups->len);

  for (guint i = 0; i < n_rows; i++)
    {
      const GprofGroup *group = g_ptr_array_index (groups, i);
      gboolean has_stacks = out->layout.rows == 0 || 2 * i < out->layout.rows;

      gprof_section_group (out, analysis, group, !has_stacks ? 0 : i == 0 ? GPROF_DEFAULT_PARTS : 2);
    }
  gprof_text_add_rest (out, groups->len - n_rows);
}

void
gprof_section_stalls (GprofText *out, GprofAnalysis *analysis)
{
  if (analysis->watches_loop)
    gprof_text_add_heading (out, _ ("Stalls"), gprof_describe_stalls (out, analysis));
  if (out->layout.lists_each_stall)
    gprof_section_list_stalls (out, analysis, analysis->stalls.episodes);
  else
    add_groups (out, analysis);
}

const char *
gprof_describe_frames (GprofText *out, GprofAnalysis *analysis)
{
  const GprofMarkerSet *frames = &analysis->frames;

  return gprof_text_format (
      out, _ ("%u of %u late; p50 %s, p95 %s, worst %s"), analysis->late_frames.episodes->len,
      frames->episodes->len, gprof_text_format_duration (out, frames->p50),
      gprof_text_format_duration (out, frames->p95), gprof_text_format_duration (out, frames->worst));
}

void
gprof_section_frames (GprofText *out, GprofAnalysis *analysis)
{
  GArray *late = analysis->late_frames.episodes;

  if (analysis->frames.episodes->len > 0)
    gprof_text_add_heading (out, _ ("Frames"), gprof_describe_frames (out, analysis));
  if (late->len == 0)
    return;

  g_autoptr (GprofBlame) blame =
      gprof_analysis_blame (analysis, (GprofEpisode *) late->data, late->len, NULL);
  gprof_text_add_paragraph (
      out, GPROF_STYLE_PLAIN, 2,
      gprof_text_format (out, _ ("The late frames took %s:"),
                         gprof_text_format_duration (out, analysis->late_frames.total)));
  gprof_section_blame (out, analysis, blame, 3);
}

void
gprof_section_startup (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) longest = gprof_choose_longest (out, analysis->startups.episodes, 4);

  for (guint i = 0; i < longest->len; i++)
    {
      const GprofEpisode *startup = &g_array_index (longest, GprofEpisode, i);
      g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, startup, 1, NULL);

      gprof_text_add_heading (
          out, _ ("Start-up"),
          gprof_text_format (out, "%s%s", gprof_describe_length (out, startup),
                             gprof_describe_thread (out, analysis->profile, startup->thread)));
      gprof_section_startup_phases (out, analysis, startup);
      gprof_section_blame (out, analysis, blame, 4);
    }
  gprof_text_add_rest (out, analysis->startups.episodes->len - longest->len);
}
