/* The sections that explain a stretch of time by its stacks: stalls, frames and start-up. */

#include <glib/gi18n-lib.h>

#include "gprof-sections-private.h"

#define MAX_STACK_LINES 6
#define MIN_SHOWN_SHARE 0.05
#define MOST 0.8
#define NEARLY_ALL 0.95

typedef struct
{
  guint32 frame;
  guint32 function;
  GprofFrameClass flags;
  gboolean is_shown;
} Call;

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

/* Innermost first, as far out as the main loop's callback or main(). */
static GArray *
list_calls (GprofAnalysis *analysis, guint32 stack)
{
  const GprofFrameClasses *classes = &analysis->classes;
  GArray *calls = g_array_new (FALSE, FALSE, sizeof (Call));

  for (; stack != GPROF_NONE; stack = classes->stacks->parents[stack])
    {
      guint32 function = gprof_stack_get_leaf (classes, stack);
      Call call = { classes->stacks->frames[stack], function, classes->flags[function] };

      if (call.flags & GPROF_CLASS_DISPATCH && calls->len > 0)
        break;
      if (gprof_profile_get_function (classes->profile, function)->kind != GPROF_FUNCTION_WAIT)
        g_array_append_val (calls, call);
      if (call.flags & GPROF_CLASS_MAIN)
        break;
    }
  return calls;
}

static gboolean
is_in_gtk (GprofProfile *profile, const GprofFunction *function)
{
  return function->library != GPROF_NONE &&
         g_str_has_prefix (gprof_profile_get_library (profile, function->library)->name, "libgtk-");
}

/* Shows the application's calls, the library function that each called, and the innermost call. Where the
 * application asked for none of it, GTK's named calls and the way into each other library are shown too. */
static guint
choose_calls (GprofProfile *profile, Call *calls, guint length)
{
  const GprofFunction *entry = NULL;
  gboolean is_on_behalf = FALSE;
  guint n_shown = 0;

  for (guint i = length; i-- > 0;)
    {
      Call *call = &calls[i];
      const GprofFunction *function = gprof_profile_get_function (profile, call->function);
      gboolean is_new =
          entry == NULL ||
          (!is_on_behalf && (entry->library != function->library || is_in_gtk (profile, function)));

      if (call->flags & GPROF_CLASS_APPLICATION || function->kind != GPROF_FUNCTION_NATIVE)
        {
          call->is_shown = TRUE;
          is_on_behalf = call->flags & GPROF_CLASS_APPLICATION && !(call->flags & GPROF_CLASS_MAIN);
          entry = NULL;
        }
      else if (gprof_frame_class_is_informative (call->flags))
        {
          call->is_shown = i == 0 || is_new;
          entry = function;
        }
      else
        call->is_shown = i == 0 && is_new;
    }

  /* Recursion is shown once. */
  for (guint i = 0; i < length; i++)
    {
      for (guint j = 0, seen = 0; calls[i].is_shown && j < i && seen < MAX_STACK_LINES;
           seen += calls[j++].is_shown)
        if (calls[j].is_shown && calls[j].function == calls[i].function)
          calls[i].is_shown = FALSE;
      n_shown += calls[i].is_shown;
    }
  return n_shown;
}

void
gprof_section_stack (GprofText *out, GprofAnalysis *analysis, guint32 stack)
{
  g_autoptr (GArray) calls = list_calls (analysis, stack);
  guint n_left = choose_calls (analysis->profile, (Call *) calls->data, calls->len);
  guint n_lines = 0, n_skipped = 0;

  gprof_text_begin_table (out, "lf");
  for (guint i = 0; i < calls->len; i++)
    {
      const Call *call = &g_array_index (calls, Call, i);

      /* A long stack loses its middle. */
      n_left -= call->is_shown;
      if (!call->is_shown || (out->layout.rows > 0 && n_lines >= MAX_STACK_LINES - 2 && n_left >= 2))
        {
          n_skipped++;
          continue;
        }

      const char *place = gprof_describe_place (
          out, analysis, call->function, gprof_profile_get_frame (analysis->profile, call->frame)->line);
      if (n_skipped > 0 && n_lines > 0)
        place = gprof_text_format (out, "%s%s%s", place, *place != '\0' ? " " : "",
                                   gprof_text_format (out, _ ("(through %u more)"), n_skipped));
      gprof_text_add_row (out, GPROF_STYLE_PLAIN,
                          gprof_profile_get_function (analysis->profile, call->function)->name, place);
      n_lines++;
      n_skipped = 0;
    }
  gprof_text_end_table (out, 8);
}

static void
add_causes (GprofText *out, const GprofBlame *blame)
{
  g_autoptr (GString) text = g_string_new (_ ("in all:"));
  const char *separator = "";
  gint64 times[GPROF_N_CAUSES];

  memcpy (times, blame->by_cause, sizeof times);
  for (GprofCause top = blame->cause; times[top] > MIN_SHOWN_SHARE * blame->time; separator = ",")
    {
      g_string_append_printf (text, "%s %s %s", separator, gprof_text_format_duration (out, times[top]),
                              gprof_cause_describe (top));
      times[top] = 0;
      for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
        top = times[cause] > times[top] ? cause : top;
    }
  gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 4, text->str);
}

void
gprof_section_blame (GprofText *out, GprofAnalysis *analysis, const GprofBlame *blame, guint max_culprits)
{
  gint64 explained = 0;

  for (guint i = 0; i < blame->culprits->len && (i < max_culprits || out->layout.rows == 0); i++)
    {
      const GprofCulprit *culprit = &g_array_index (blame->culprits, GprofCulprit, i);

      if (i > 0 && culprit->time < MIN_SHOWN_SHARE * blame->time)
        break;
      gprof_text_add (out, GPROF_STYLE_PLAIN, "    %s (%s) ", gprof_text_format_duration (out, culprit->time),
                      gprof_text_format_share (out, culprit->time, blame->time));
      gprof_text_add (out, GPROF_STYLE_STRONG, "%s",
                      gprof_describe_cause (out, analysis, culprit->cause, culprit->stack));
      if (culprit->stack_time < NEARLY_ALL * culprit->time)
        gprof_text_add (out, GPROF_STYLE_PLAIN, _ (", %s of it here"),
                        gprof_text_format_duration (out, culprit->stack_time));
      else if (culprit->stack == GPROF_NONE && culprit->cause == GPROF_CAUSE_COMPUTATION)
        gprof_text_add (out, GPROF_STYLE_PLAIN, "%s", _ (", in many places"));
      gprof_text_end_line (out);
      gprof_section_stack (out, analysis, culprit->stack);
      explained += culprit->time;
    }
  if (explained < MOST * blame->time)
    add_causes (out, blame);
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

/* Nothing when it goes without saying. */
static const char *
describe_thread (GprofText *out, GprofProfile *profile, guint32 index)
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
  gprof_text_add (out, GPROF_STYLE_PLAIN, "%s", describe_thread (out, analysis->profile, stall->thread));
  if (!has_stacks)
    gprof_text_add (out, GPROF_STYLE_PLAIN, ", %s", gprof_cause_describe (blame->cause));
  gprof_text_end_line (out);
  if (has_stacks)
    gprof_section_blame (out, analysis, blame, 2);
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (gprof_episode_get_length (b), gprof_episode_get_length (a));
}

/* Longest first, and as many as fit in a table's rows. */
static GArray *
choose_longest (GprofText *out, GArray *episodes, guint rows_for_each)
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
  g_autoptr (GArray) longest = choose_longest (out, stalls, 1);

  for (guint i = 0; i < longest->len; i++)
    add_stall (out, analysis, &g_array_index (longest, GprofEpisode, i),
               out->layout.rows == 0 || 2 * i < out->layout.rows);
  gprof_text_add_rest (out, stalls->len - longest->len);
}

void
gprof_section_stalls (GprofText *out, GprofAnalysis *analysis)
{
  if (analysis->watches_loop)
    gprof_text_add_heading (out, _ ("Stalls"), gprof_describe_stalls (out, analysis));
  gprof_section_list_stalls (out, analysis, analysis->stalls.episodes);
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
  g_autoptr (GArray) longest = choose_longest (out, analysis->startups.episodes, 4);

  for (guint i = 0; i < longest->len; i++)
    {
      const GprofEpisode *startup = &g_array_index (longest, GprofEpisode, i);
      g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, startup, 1, NULL);

      gprof_text_add_heading (out, _ ("Start-up"),
                              gprof_text_format (out, "%s%s", gprof_describe_length (out, startup),
                                                 describe_thread (out, analysis->profile, startup->thread)));
      gprof_section_blame (out, analysis, blame, 4);
    }
  gprof_text_add_rest (out, analysis->startups.episodes->len - longest->len);
}
