/* Chooses the few frames of a stack that show the clue. */

#include "gprof-sections-private.h"

#define MAX_LINES 6
/* Frames that only help to find one's way are shown while the stack is this short. */
#define SHORT_STACK 4
#define DIVIDING_SHARE 0.2

typedef enum
{
  RANK_HIDDEN,
  RANK_NAMELESS,
  RANK_WAY_INTO_LIBRARY,
  RANK_LIBRARY_CALL,
  RANK_OWN,
  RANK_DIVIDES,
  RANK_LAST_LIBRARY_CALL,
  RANK_LAST_TYPE,
  RANK_LAST_OWN,
  RANK_CALLBACK,
  RANK_FIRST_LIBRARY_CALL,
  RANK_INNERMOST,
} Rank;

static gboolean
is_in_gtk (GprofProfile *profile, const GprofFunction *function)
{
  return function->library != GPROF_NONE &&
         g_str_has_prefix (gprof_profile_get_library (profile, function->library)->name, "libgtk-");
}

static void
raise_rank (Rank *ranks, guint index, Rank rank)
{
  if (index != GPROF_NONE)
    ranks[index] = MAX (ranks[index], rank);
}

static void
rank_calls (GprofAnalysis *analysis, const GprofCall *calls, guint length, gint64 time, Rank *ranks)
{
  const GprofFrameClasses *classes = &analysis->classes;
  guint first_call = GPROF_NONE, last_call = GPROF_NONE, last_own = GPROF_NONE, last_type = GPROF_NONE;
  guint callback = GPROF_NONE, divide = GPROF_NONE;
  guint32 library = GPROF_NONE;
  gboolean is_on_behalf = FALSE;

  for (guint i = length; i-- > 0;)
    {
      guint32 index = gprof_stack_get_leaf (classes, calls[i].stack);
      const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);
      GprofFrameClass flags = classes->flags[index];

      if (gprof_frame_class_is_own (flags) || !gprof_function_is_code (function))
        ranks[last_own = i] = RANK_OWN;
      else if (flags & GPROF_CLASS_APPLICATION)
        ranks[i] = flags & GPROF_CLASS_METHOD ? RANK_OWN : RANK_NAMELESS;
      else if (!gprof_frame_class_is_informative (flags))
        continue;
      else if (!(flags & GPROF_CLASS_METHOD) &&
               (gprof_stack_is_library_call (classes, calls[i].stack) || i == length - 1))
        {
          ranks[last_call = i] = RANK_LIBRARY_CALL;
          first_call = first_call != GPROF_NONE ? first_call : i;
        }
      else if (!is_on_behalf && (function->library != library || is_in_gtk (analysis->profile, function)))
        ranks[i] = RANK_WAY_INTO_LIBRARY;

      if (flags & GPROF_CLASS_APPLICATION)
        {
          callback = callback != GPROF_NONE ? callback : i;
          is_on_behalf = gprof_frame_class_is_own (flags);
        }
      if (flags & GPROF_CLASS_METHOD)
        last_type = i;
      if (i > 0 && calls[i].time_aside >= DIVIDING_SHARE * time &&
          (divide == GPROF_NONE || calls[i].time_aside >= calls[divide].time_aside))
        divide = i;
      library = function->library;
    }

  raise_rank (ranks, divide, RANK_DIVIDES);
  raise_rank (ranks, last_call, RANK_LAST_LIBRARY_CALL);
  raise_rank (ranks, last_type, RANK_LAST_TYPE);
  raise_rank (ranks, last_own, RANK_LAST_OWN);
  raise_rank (ranks, callback, RANK_CALLBACK);
  raise_rank (ranks, first_call, RANK_FIRST_LIBRARY_CALL);
  raise_rank (ranks, 0, RANK_INNERMOST);
}

void
gprof_choose_lines (GprofText *out, GprofAnalysis *analysis, const GprofCall *calls, guint n_calls,
                    GprofExplanationPart *part)
{
  if (n_calls == 0)
    return;

  g_autofree Rank *ranks = g_new0 (Rank, n_calls);
  g_autofree gboolean *is_shown = g_new0 (gboolean, n_calls);
  guint n_shown = 0;

  rank_calls (analysis, calls, n_calls, part->time, ranks);
  for (Rank rank = RANK_INNERMOST; rank > RANK_HIDDEN; rank--)
    for (guint i = 0; i < n_calls; i++)
      if (ranks[i] == rank &&
          (out->layout.rows == 0 || n_shown < (rank > RANK_WAY_INTO_LIBRARY ? MAX_LINES : SHORT_STACK)))
        {
          is_shown[i] = TRUE;
          n_shown++;
        }

  part->lines = gprof_text_allocate (out, n_shown * sizeof (GprofStackLine *));
  for (guint i = 0, next_depth = calls[0].depth; i < n_calls; i++)
    if (is_shown[i])
      {
        guint32 index = analysis->classes.stacks->frames[calls[i].stack];
        const GprofFrame *frame = gprof_profile_get_frame (analysis->profile, index);
        GprofStackLine *line = part->lines[part->n_lines++] = gprof_text_allocate (out, sizeof *line);

        *line = (GprofStackLine){ gprof_profile_get_function (analysis->profile, frame->function)->name,
                                  gprof_describe_place (out, analysis, frame->function, frame->line), index,
                                  calls[i].depth - next_depth, calls[i].time };
        next_depth = calls[i].depth + 1;
      }
}
