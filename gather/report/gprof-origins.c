/* Says who queued the sources that stalled, and what led to that. */

#include "gprof-origins-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-sections-private.h"

#define MAX_STEPS 6
#define MAX_SHOWN 3

/* The stalls whose sources were made at one place. */
typedef struct
{
  guint count;
  gint64 time;
  const GprofEpisode *worst;
} Tally;

static GprofFrameClass
get_class (GprofAnalysis *analysis, guint32 stack)
{
  return analysis->classes.flags[gprof_stack_get_leaf (&analysis->classes, stack)];
}

static const GprofFunction *
get_function (GprofAnalysis *analysis, guint32 stack)
{
  return gprof_profile_get_function (analysis->profile, gprof_stack_get_leaf (&analysis->classes, stack));
}

/* Whether it is one of the calls that any source or task is made by. */
static gboolean
goes_without_saying (const char *name)
{
  static const char *const prefixes[] = { "g_malloc", "g_source_",    "g_idle_",         "g_timeout_",
                                          "g_task_",  "g_object_new", "gdk_threads_add_" };

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (name, prefixes[i]))
      return TRUE;
  return FALSE;
}

/* The part of STACK that ends in the application's innermost function, within the dispatch that it is in.
 * Without one, in the toolkit's innermost telling function, or else its first nameless one outside GLib.
 * *CALL is the application's call into the toolkit, or GPROF_NONE. */
static guint32
find_creator (GprofAnalysis *analysis, guint32 stack, guint32 *call)
{
  guint32 telling = GPROF_NONE, nameless = GPROF_NONE, last = GPROF_NONE;

  *call = GPROF_NONE;
  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = analysis->classes.stacks->parents[stack], depth++)
    {
      const GprofFunction *function = get_function (analysis, stack);
      GprofFrameClass flags = get_class (analysis, stack);

      if (flags & (GPROF_CLASS_DISPATCH | GPROF_CLASS_LOOP) || function->kind == GPROF_FUNCTION_CUT)
        break;
      if (flags & GPROF_CLASS_INTERPRETER)
        continue;
      if (flags & (GPROF_CLASS_APPLICATION | GPROF_CLASS_MAIN))
        {
          *call = last;
          return stack;
        }
      last = gprof_frame_class_is_informative (flags) && !goes_without_saying (function->name) ? stack
                                                                                               : GPROF_NONE;
      if (telling == GPROF_NONE)
        telling = last;
      if (nameless == GPROF_NONE && function->library != GPROF_NONE &&
          !gprof_library_is_in_family (gprof_profile_get_library (analysis->profile, function->library),
                                       GPROF_FAMILY_GLIB))
        nameless = stack;
    }
  return telling != GPROF_NONE ? telling : nameless;
}

static GprofOriginEntry
look_up (GprofAnalysis *analysis, guint32 thread, gint64 flow)
{
  if (analysis->origins.profile == NULL)
    gprof_origin_index_init (&analysis->origins, analysis->profile, NULL);
  return *gprof_origin_index_get (&analysis->origins, thread, flow);
}

static gboolean
is_queued (const char *kind)
{
  return g_str_equal (kind, "idle") || g_str_equal (kind, "timeout");
}

static gint64
get_integer (GprofAnalysis *analysis, const GprofMarker *marker, const char *key)
{
  const GprofValue *value = gprof_profile_lookup_value (analysis->profile, marker, key, GPROF_FIELD_INTEGER);

  return value != NULL ? CLAMP (value->integer, 0, G_MAXINT32) : 0;
}

static const char *
add_time (GprofText *out, const char *text, const char *words, gint64 time)
{
  return time > 0 ? gprof_text_format (out, "%s; %s %s", text, gprof_text_format_duration (out, time), words)
                  : text;
}

/* Its text has only who did what, and where. */
static GprofOriginStep *
describe_step (GprofText *out, GprofAnalysis *analysis, const GprofOriginEntry *entry)
{
  GprofOriginStep *step = gprof_text_allocate (out, sizeof *step);
  guint32 call, creator = find_creator (analysis, entry->marker->stack, &call);
  const char *who = _ ("unknown code");

  *step = (GprofOriginStep){ .kind = gprof_analysis_get_text (analysis, entry->marker, GPROF_KEY_KIND),
                             .name = "",
                             .place = "",
                             .thread = entry->thread,
                             .marker = entry->marker,
                             .n_repeats = get_integer (analysis, entry->marker, GPROF_KEY_REPEATS),
                             .queued = entry->queued,
                             .running = entry->running,
                             .waiting = entry->waiting };
  if (creator != GPROF_NONE)
    {
      const GprofFrame *frame =
          gprof_profile_get_frame (analysis->profile, analysis->classes.stacks->frames[creator]);

      who = step->name = get_function (analysis, creator)->name;
      step->place = gprof_describe_place (out, analysis, frame->function, frame->line);
      step->is_own = (get_class (analysis, creator) & (GPROF_CLASS_APPLICATION | GPROF_CLASS_MAIN)) != 0;
      if (*step->place != '\0' && !g_str_has_prefix (who, step->place))
        who = gprof_text_format (out, "%s, %s", who, step->place);
      if (call != GPROF_NONE)
        who = gprof_text_format (out, _ ("%s, through %s"), who, get_function (analysis, call)->name);
    }
  else if (entry->marker->stack != GPROF_NONE)
    who = "GLib";
  step->text = gprof_text_format (out,
                                  is_queued (step->kind)                        ? _ ("queued by %s")
                                  : g_str_equal (step->kind, GPROF_ORIGIN_TASK) ? _ ("task created by %s")
                                                                                : _ ("source created by %s"),
                                  who);
  return step;
}

static void
add_details (GprofText *out, GprofAnalysis *analysis, GprofOriginStep *step, guint32 stall_thread)
{
  const GprofThread *thread = gprof_profile_get_thread (analysis->profile, step->thread);

  if (get_integer (analysis, step->marker, GPROF_KEY_TID) != thread->tid)
    step->text = gprof_text_format (out, _ ("%s, on a thread that has ended"), step->text);
  else if (step->thread != stall_thread)
    step->text = gprof_text_format (out, _ ("%s, on thread %s"), step->text, thread->name);
  if (step->n_repeats > 0)
    step->text = gprof_text_format (out, _ ("%s, %u times in a row"), step->text, step->n_repeats + 1);
  step->text = add_time (out, step->text, _ ("in the queue"), step->queued);
  step->text = add_time (out, step->text, _ ("on its worker"), step->running);
  step->text = add_time (out, step->text, _ ("waiting for the loop"), step->waiting);
}

static gboolean
has_stack (const GprofStallOrigin *origin, guint32 stack)
{
  for (guint32 i = 0; i < origin->n_steps; i++)
    if (origin->steps[i]->marker->stack == stack)
      return stack != GPROF_NONE;
  return FALSE;
}

/* The recorder folds equal stacks, but the first of a series is often reached in another way. */
static void
add_step (GprofStallOrigin *origin, GprofOriginStep *step)
{
  GprofOriginStep *last = origin->n_steps > 0 ? origin->steps[origin->n_steps - 1] : NULL;

  if (last != NULL && *step->name != '\0' && g_str_equal (last->text, step->text))
    last->n_repeats += step->n_repeats + 1;
  else
    origin->steps[origin->n_steps++] = step;
}

static GprofStallOrigin *
describe_chain (GprofText *out, GprofAnalysis *analysis, const Tally *tally)
{
  GprofStallOrigin *origin = gprof_text_allocate (out, sizeof *origin);
  gint64 flow = gprof_marker_get_origin (analysis->profile, tally->worst->marker);

  *origin = (GprofStallOrigin){ tally->count, tally->time,
                                .steps = gprof_text_allocate (out, MAX_STEPS * sizeof (gpointer)) };
  for (guint i = 0; i < GPROF_MAX_ORIGIN_STEPS && origin->n_steps < MAX_STEPS && !origin->is_whole; i++)
    {
      GprofOriginEntry entry = look_up (analysis, tally->worst->thread, flow);

      if (entry.marker == NULL)
        break;
      if (!has_stack (origin, entry.marker->stack))
        add_step (origin, describe_step (out, analysis, &entry));
      flow = entry.cause;
      origin->is_whole = flow == 0;
    }
  for (guint32 i = 0; i < origin->n_steps; i++)
    add_details (out, analysis, origin->steps[i], tally->worst->thread);
  return origin;
}

static int
compare_tallies (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const Tally *) b)->time, ((const Tally *) a)->time);
}

/* Most time first. It leaves out the stalls that name no source, and those that the probe did not see. */
static GArray *
tally_origins (GprofAnalysis *analysis, const GprofEpisode *stalls, guint n_stalls)
{
  GArray *tallies = g_array_new (FALSE, FALSE, sizeof (Tally));
  g_auto (GprofIndex) frames = GPROF_INDEX_INIT (1);

  for (const GprofEpisode *stall = stalls; stall < stalls + n_stalls; stall++)
    {
      const GprofMarker *origin =
          look_up (analysis, stall->thread, gprof_marker_get_origin (analysis->profile, stall->marker))
              .marker;
      const char *state = gprof_profile_lookup_metadata (
          analysis->profile, gprof_profile_get_thread (analysis->profile, stall->thread)->process,
          "probe/origins");

      if (origin == NULL && (g_strcmp0 (state, "on") != 0 || stall->marker->stack == GPROF_NONE))
        continue;

      guint32 call, creator = origin != NULL ? find_creator (analysis, origin->stack, &call) : GPROF_NONE;
      guint64 key = creator != GPROF_NONE ? analysis->classes.stacks->frames[creator]
                                          : (guint64) GPROF_NONE + (origin != NULL);
      guint32 number = gprof_index_add (&frames, &key);

      if (number == tallies->len)
        g_array_append_vals (tallies, &(Tally){ .worst = stall }, 1);

      Tally *tally = &g_array_index (tallies, Tally, number);
      tally->count++;
      tally->time += gprof_episode_get_length (stall);
      if (gprof_episode_get_length (stall) > gprof_episode_get_length (tally->worst))
        tally->worst = stall;
    }
  g_array_sort (tallies, compare_tallies);
  return tallies;
}

void
gprof_describe_origins (GprofText *out, GprofAnalysis *analysis, const GprofGroup *group,
                        GprofStallGroup *words)
{
  g_autoptr (GArray) tallies =
      tally_origins (analysis, (const GprofEpisode *) group->set.episodes->data, group->set.episodes->len);

  words->n_origins = tallies->len;
  words->origins = gprof_text_allocate (out, tallies->len * sizeof (gpointer));
  for (guint i = 0; i < tallies->len; i++)
    words->origins[i] = describe_chain (out, analysis, &g_array_index (tallies, Tally, i));
}

/* Other sources, such as the display's, are made once at start-up, which explains nothing. */
static gboolean
is_telling (const GprofOriginStep *step)
{
  return is_queued (step->kind) || g_str_equal (step->kind, GPROF_ORIGIN_TASK);
}

/* Whether the application has a part in it, as it has not in most of GTK's frames. */
static gboolean
is_worth_showing (const GprofStallOrigin *origin)
{
  for (guint32 i = 0; i < origin->n_steps && is_telling (origin->steps[i]); i++)
    if (origin->steps[i]->is_own)
      return TRUE;
  return origin->n_steps == 0;
}

const char *
gprof_describe_main_origin (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *stalls,
                            guint n_stalls)
{
  g_autoptr (GArray) tallies = tally_origins (analysis, stalls, n_stalls);
  gint64 total = 0;

  if (tallies->len == 0)
    return "";
  for (guint i = 0; i < n_stalls; i++)
    total += gprof_episode_get_length (&stalls[i]);

  const Tally *tally = &g_array_index (tallies, Tally, 0);
  GprofOriginEntry entry = look_up (analysis, tally->worst->thread,
                                    gprof_marker_get_origin (analysis->profile, tally->worst->marker));
  if (entry.marker == NULL || tally->time <= total / 2)
    return "";

  const GprofOriginStep *step = describe_step (out, analysis, &entry);
  if (!step->is_own || !is_telling (step))
    return "";
  return gprof_text_format (out, tally->count < n_stalls ? _ (", mostly %s") : ", %s", step->text);
}

static void
add_line (GprofText *out, guint indent, const char *text)
{
  gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, indent, text);
}

static void
add_origin (GprofText *out, const GprofStallOrigin *origin, guint32 n_stalls)
{
  const char *first =
      origin->n_steps > 0 ? origin->steps[0]->text : _ ("the origin of its source is unknown");
  guint32 i = 1;

  if (!is_worth_showing (origin) && out->layout.rows != 0)
    return;
  if (origin->count < n_stalls)
    first = gprof_text_format (out, _ ("%u of %u: %s"), origin->count, n_stalls, first);
  add_line (out, 4, first);
  for (; i < origin->n_steps && (is_telling (origin->steps[i]) || out->layout.rows == 0); i++)
    add_line (out, 6, gprof_text_format (out, _ ("before that, %s"), origin->steps[i]->text));
  if (i == origin->n_steps && !origin->is_whole)
    add_line (out, 6, _ ("what led to that is unknown"));
}

void
gprof_section_origins (GprofText *out, const GprofStallGroup *words)
{
  guint n_shown = out->layout.rows == 0 ? words->n_origins : MIN (words->n_origins, MAX_SHOWN);

  for (guint i = 0; i < n_shown; i++)
    add_origin (out, words->origins[i], words->count);
  if (n_shown < words->n_origins)
    add_line (out, 4, gprof_text_format (out, _ ("other origins: %u"), words->n_origins - n_shown));
}
