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
  GprofCodeFlags flags;
  gboolean is_shown;
} Call;

const char *
gprof_describe_place (GprofPage *page, GprofAnalysis *analysis, guint32 index, guint32 line)
{
  const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);
  GprofCodeFlags flags = analysis->code.flags[index];

  if (function->kind == GPROF_FUNCTION_LABEL)
    return _ ("label");
  if (function->file != NULL && (flags & GPROF_CODE_APPLICATION || function->library == GPROF_NONE))
    {
      const char *slash = strrchr (function->file, '/');
      const char *name = slash != NULL ? slash + 1 : function->file;

      return line > 0 ? gprof_page_format (page, "%s:%u", name, line) : name;
    }
  return function->library == GPROF_NONE || flags & GPROF_CODE_UNNAMED
             ? ""
             : gprof_profile_get_library (analysis->profile, function->library)->name;
}

const char *
gprof_describe_cause (GprofPage *page, GprofAnalysis *analysis, GprofCause cause, guint32 stack)
{
  if (stack != GPROF_NONE && (cause == GPROF_CAUSE_BLOCKED || cause == GPROF_CAUSE_FILE_SYSTEM))
    {
      const GprofFunction *leaf =
          gprof_profile_get_function (analysis->profile, gprof_code_get_leaf (&analysis->code, stack));

      if (leaf->system_call != NULL)
        return gprof_page_format (page, "%s %s", gprof_cause_describe (cause), leaf->name);
    }
  return gprof_cause_describe (cause);
}

/* Innermost first, as far out as the main loop's callback or main(). */
static GArray *
list_calls (GprofAnalysis *analysis, guint32 stack)
{
  const GprofCode *code = &analysis->code;
  GArray *calls = g_array_new (FALSE, FALSE, sizeof (Call));

  for (; stack != GPROF_NONE; stack = code->stacks->parents[stack])
    {
      guint32 function = gprof_code_get_leaf (code, stack);
      Call call = { code->stacks->frames[stack], function, code->flags[function] };

      if (call.flags & GPROF_CODE_DISPATCH && calls->len > 0)
        break;
      if (gprof_profile_get_function (code->profile, function)->kind != GPROF_FUNCTION_WAIT)
        g_array_append_val (calls, call);
      if (call.flags & GPROF_CODE_MAIN)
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

      if (call->flags & GPROF_CODE_APPLICATION || function->kind != GPROF_FUNCTION_NATIVE)
        {
          call->is_shown = TRUE;
          is_on_behalf = call->flags & GPROF_CODE_APPLICATION && !(call->flags & GPROF_CODE_MAIN);
          entry = NULL;
        }
      else if (gprof_code_is_telling (call->flags))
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
gprof_section_stack (GprofPage *page, GprofAnalysis *analysis, guint32 stack)
{
  g_autoptr (GArray) calls = list_calls (analysis, stack);
  guint n_left = choose_calls (analysis->profile, (Call *) calls->data, calls->len);
  guint n_lines = 0, n_skipped = 0;

  gprof_page_begin_table (page, "lf");
  for (guint i = 0; i < calls->len; i++)
    {
      const Call *call = &g_array_index (calls, Call, i);

      /* A long stack loses its middle. */
      n_left -= call->is_shown;
      if (!call->is_shown || (page->layout.rows > 0 && n_lines >= MAX_STACK_LINES - 2 && n_left >= 2))
        {
          n_skipped++;
          continue;
        }

      const char *place = gprof_describe_place (
          page, analysis, call->function, gprof_profile_get_frame (analysis->profile, call->frame)->line);
      if (n_skipped > 0 && n_lines > 0)
        place = gprof_page_format (page, "%s%s%s", place, *place != '\0' ? " " : "",
                                   gprof_page_format (page, _ ("(through %u more)"), n_skipped));
      gprof_page_add_row (page, GPROF_STYLE_PLAIN,
                          gprof_profile_get_function (analysis->profile, call->function)->name, place);
      n_lines++;
      n_skipped = 0;
    }
  gprof_page_end_table (page, 8);
}

static void
add_causes (GprofPage *page, const GprofBlame *blame)
{
  g_autoptr (GString) text = g_string_new (_ ("in all:"));
  const char *separator = "";
  gint64 times[GPROF_N_CAUSES];

  memcpy (times, blame->by_cause, sizeof times);
  for (GprofCause top = blame->cause; times[top] > MIN_SHOWN_SHARE * blame->time; separator = ",")
    {
      g_string_append_printf (text, "%s %s %s", separator, gprof_page_format_duration (page, times[top]),
                              gprof_cause_describe (top));
      times[top] = 0;
      for (GprofCause cause = 0; cause < GPROF_N_CAUSES; cause++)
        top = times[cause] > times[top] ? cause : top;
    }
  gprof_page_add_paragraph (page, GPROF_STYLE_PLAIN, 4, text->str);
}

void
gprof_section_blame (GprofPage *page, GprofAnalysis *analysis, const GprofBlame *blame, guint max_culprits)
{
  gint64 explained = 0;

  for (guint i = 0; i < blame->culprits->len && (i < max_culprits || page->layout.rows == 0); i++)
    {
      const GprofCulprit *culprit = &g_array_index (blame->culprits, GprofCulprit, i);

      if (i > 0 && culprit->time < MIN_SHOWN_SHARE * blame->time)
        break;
      gprof_page_add (page, GPROF_STYLE_PLAIN, "    %s (%s) ",
                      gprof_page_format_duration (page, culprit->time),
                      gprof_page_format_share (page, culprit->time, blame->time));
      gprof_page_add (page, GPROF_STYLE_STRONG, "%s",
                      gprof_describe_cause (page, analysis, culprit->cause, culprit->stack));
      if (culprit->stack_time < NEARLY_ALL * culprit->time)
        gprof_page_add (page, GPROF_STYLE_PLAIN, _ (", %s of it here"),
                        gprof_page_format_duration (page, culprit->stack_time));
      else if (culprit->stack == GPROF_NONE && culprit->cause == GPROF_CAUSE_COMPUTATION)
        gprof_page_add (page, GPROF_STYLE_PLAIN, "%s", _ (", in many places"));
      gprof_page_end_line (page);
      gprof_section_stack (page, analysis, culprit->stack);
      explained += culprit->time;
    }
  if (explained < MOST * blame->time)
    add_causes (page, blame);
}

const char *
gprof_describe_length (GprofPage *page, const GprofEpisode *episode)
{
  const char *length = gprof_page_format_duration (page, gprof_episode_get_length (episode));

  if (episode->marker->phase == GPROF_MARKER_ORPHAN)
    return _ ("an unknown time");
  return episode->marker->phase == GPROF_MARKER_UNFINISHED
             ? gprof_page_format (page, _ ("%s and not over"), length)
             : length;
}

/* Nothing when it goes without saying. */
static const char *
describe_thread (GprofPage *page, GprofProfile *profile, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (profile, index);
  const GprofProcess *process = gprof_profile_get_process (profile, thread->process);

  if (!thread->is_main)
    return gprof_page_format (page, _ (", on thread %s (%d)"), thread->name, thread->tid);
  return thread->process > 0
             ? gprof_page_format (page, _ (", in process %s (%d)"), process->name, process->pid)
             : "";
}

static void
add_stall (GprofPage *page, GprofAnalysis *analysis, const GprofEpisode *stall, gboolean has_stacks)
{
  g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, stall, 1, NULL);
  const char *callback = gprof_analysis_name_callback (analysis, stall->marker, blame);
  const char *source = gprof_analysis_get_text (analysis, stall->marker, GPROF_KEY_SOURCE);

  gprof_page_add (page, GPROF_STYLE_BAD, "  %s", gprof_describe_length (page, stall));
  gprof_page_add (page, GPROF_STYLE_PLAIN, _ (" at %.3f s"), stall->span.start / 1e9);
  if (*callback != '\0')
    {
      gprof_page_add (page, GPROF_STYLE_PLAIN, "%s", _ (", callback "));
      gprof_page_add (page, GPROF_STYLE_STRONG, "%s", callback);
    }
  if (*source != '\0')
    gprof_page_add (page, GPROF_STYLE_PLAIN, _ (", source \"%s\""), source);
  gprof_page_add (page, GPROF_STYLE_PLAIN, "%s", describe_thread (page, analysis->profile, stall->thread));
  if (!has_stacks)
    gprof_page_add (page, GPROF_STYLE_PLAIN, ", %s", gprof_cause_describe (blame->cause));
  gprof_page_end_line (page);
  if (has_stacks)
    gprof_section_blame (page, analysis, blame, 2);
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (gprof_episode_get_length (b), gprof_episode_get_length (a));
}

/* Longest first, and as many as fit in a table's rows. */
static GArray *
choose_longest (GprofPage *page, GArray *episodes, guint rows_for_each)
{
  GArray *longest = g_array_copy (episodes);

  g_array_sort (longest, compare_lengths);
  if (page->layout.rows > 0)
    g_array_set_size (longest, MIN (longest->len, (page->layout.rows - 1) / rows_for_each + 1));
  return longest;
}

const char *
gprof_describe_stalls (GprofPage *page, GprofAnalysis *analysis)
{
  gint64 threshold = gprof_analysis_get_stall_threshold (analysis);
  guint count = analysis->stalls.episodes->len;

  if (count == 0)
    return threshold > 0 ? gprof_page_format (page, _ ("none of %g ms or more"), threshold / 1e6)
                         : _ ("none");
  return gprof_page_format (page, _ ("%u, holding the main loop for %s"), count,
                            gprof_page_format_duration (page, analysis->stalls.total));
}

void
gprof_section_list_stalls (GprofPage *page, GprofAnalysis *analysis, GArray *stalls)
{
  g_autoptr (GArray) longest = choose_longest (page, stalls, 1);

  for (guint i = 0; i < longest->len; i++)
    add_stall (page, analysis, &g_array_index (longest, GprofEpisode, i),
               page->layout.rows == 0 || 2 * i < page->layout.rows);
  gprof_page_add_rest (page, stalls->len - longest->len);
}

void
gprof_section_stalls (GprofPage *page, GprofAnalysis *analysis)
{
  if (analysis->watches_loop)
    gprof_page_add_heading (page, _ ("Stalls"), gprof_describe_stalls (page, analysis));
  gprof_section_list_stalls (page, analysis, analysis->stalls.episodes);
}

const char *
gprof_describe_frames (GprofPage *page, GprofAnalysis *analysis)
{
  const GprofMarkerSet *frames = &analysis->frames;

  return gprof_page_format (
      page, _ ("%u of %u late; p50 %s, p95 %s, worst %s"), analysis->late_frames.episodes->len,
      frames->episodes->len, gprof_page_format_duration (page, frames->p50),
      gprof_page_format_duration (page, frames->p95), gprof_page_format_duration (page, frames->worst));
}

void
gprof_section_frames (GprofPage *page, GprofAnalysis *analysis)
{
  GArray *late = analysis->late_frames.episodes;

  if (analysis->frames.episodes->len > 0)
    gprof_page_add_heading (page, _ ("Frames"), gprof_describe_frames (page, analysis));
  if (late->len == 0)
    return;

  g_autoptr (GprofBlame) blame =
      gprof_analysis_blame (analysis, (GprofEpisode *) late->data, late->len, NULL);
  gprof_page_add_paragraph (
      page, GPROF_STYLE_PLAIN, 2,
      gprof_page_format (page, _ ("The late frames took %s:"),
                         gprof_page_format_duration (page, analysis->late_frames.total)));
  gprof_section_blame (page, analysis, blame, 3);
}

void
gprof_section_startup (GprofPage *page, GprofAnalysis *analysis)
{
  g_autoptr (GArray) longest = choose_longest (page, analysis->startups.episodes, 4);

  for (guint i = 0; i < longest->len; i++)
    {
      const GprofEpisode *startup = &g_array_index (longest, GprofEpisode, i);
      g_autoptr (GprofBlame) blame = gprof_analysis_blame (analysis, startup, 1, NULL);

      gprof_page_add_heading (page, _ ("Start-up"),
                              gprof_page_format (page, "%s%s", gprof_describe_length (page, startup),
                                                 describe_thread (page, analysis->profile, startup->thread)));
      gprof_section_blame (page, analysis, blame, 4);
    }
  gprof_page_add_rest (page, analysis->startups.episodes->len - longest->len);
}
