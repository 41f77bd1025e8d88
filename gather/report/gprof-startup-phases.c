/* Divides a start-up into phases, by its stacks and frames, and finds when the loop first became idle. */

#include "gather/profile/gprof-kinds-private.h"
#include "gprof-loop-time-private.h"

/* The loop is idle once it has been so for nine tenths of this long. */
#define QUIET_TIME (100 * G_GINT64_CONSTANT (1000000))

/* All are exported, so stripped libraries have the names too. */
static const char window_functions[] =
    "g_application_activate g_application_open gtk_application_window_new gtk_builder_add_* "
    "gtk_builder_extend_* gtk_builder_new_* gtk_container_add gtk_widget_init_template gtk_widget_realize "
    "gtk_widget_set_parent gtk_widget_show* gtk_window_new gtk_window_present*";

typedef enum
{
  STACK_IN_LOADER = 1 << 0,
  STACK_IN_WINDOW = 1 << 1,
  STACK_KNOWN = 1 << 2,
} StackKind;

const char *
gprof_startup_phase_get_id (GprofStartupPhase phase)
{
  static const char *const ids[] = { "loading", "initialising", "window", "first-frame" };

  return ids[phase];
}

/* KINDS remembers each function's. Constructors run under the loader, which is then the stack's root. */
static StackKind
classify (GprofAnalysis *analysis, guint32 stack, guint8 *kinds)
{
  StackKind all = 0, last = 0;

  for (guint depth = 0; stack != GPROF_NONE && depth < GPROF_MAX_SEARCH_DEPTH;
       stack = analysis->classes.stacks->parents[stack], depth++)
    {
      guint32 index = gprof_stack_get_leaf (&analysis->classes, stack);
      const GprofFunction *function = gprof_profile_get_function (analysis->profile, index);

      if (kinds[index] == 0)
        {
          gboolean is_loader =
              function->library != GPROF_NONE &&
              g_str_has_prefix (gprof_profile_get_library (analysis->profile, function->library)->name,
                                "ld-linux");

          kinds[index] = STACK_KNOWN |
                         (is_loader || function->wait == GPROF_WAIT_BEFORE_START ? STACK_IN_LOADER : 0) |
                         (gprof_name_is_listed (window_functions, function->name, strlen (function->name))
                              ? STACK_IN_WINDOW
                              : 0);
        }
      all |= last = kinds[index];
    }
  return (all & STACK_IN_WINDOW) | (last & STACK_IN_LOADER);
}

/* Sets the starts of the phases between loading and END. */
static void
read_stacks (GprofAnalysis *analysis, const GprofEpisode *startup, gint64 end, GprofStartupPhases *out)
{
  const GprofSamples *samples = gprof_profile_get_thread (analysis->profile, startup->thread)->samples;
  g_autofree guint8 *kinds = g_new0 (guint8, gprof_profile_get_n_functions (analysis->profile));
  gint64 loaded = startup->span.start, window = end;
  gboolean has_run = FALSE;

  for (guint32 i = 0; i < samples->length && samples->times[i] <= end && window == end; i++)
    {
      StackKind kind = classify (analysis, samples->stacks[i], kinds);

      /* The CPU time from before the profiler was loaded has no stack. */
      has_run |= samples->stacks[i] != GPROF_NONE && (kind & STACK_IN_LOADER) == 0;
      if (kind & STACK_IN_LOADER || !has_run)
        loaded = MAX (loaded, samples->times[i]);
      else if (kind & STACK_IN_WINDOW && out->ends_with_frame)
        window = MAX (loaded, samples->times[i] - samples->durations[i]);
    }
  out->phases[GPROF_STARTUP_INITIALISING].start = loaded;
  out->phases[GPROF_STARTUP_WINDOW].start = window;
}

/* The last of SET, on STARTUP's thread, that is over by its end. */
static const GprofEpisode *
find_last_in (const GprofMarkerSet *set, const GprofEpisode *startup)
{
  const GprofEpisode *last = NULL;

  for (guint i = 0; i < set->episodes->len; i++)
    {
      const GprofEpisode *episode = &g_array_index (set->episodes, GprofEpisode, i);

      if (episode->thread == startup->thread && episode->span.start >= startup->span.start &&
          episode->span.end <= startup->span.end)
        last = episode;
    }
  return last;
}

static gint64
find_first_idle (GprofAnalysis *analysis, const GprofEpisode *startup)
{
  const GprofSamples *samples = gprof_profile_get_thread (analysis->profile, startup->thread)->samples;
  gint64 start = -1, idle = 0;

  for (guint32 i = 0; i < samples->length; i++)
    {
      gint64 end = samples->times[i], begin = MAX (end - samples->durations[i], startup->span.end);

      if (samples->states[i] != GPROF_SAMPLE_IDLE || end <= begin)
        continue;
      if (start < 0 || begin - start - idle > QUIET_TIME / 10)
        {
          start = begin;
          idle = 0;
        }
      idle += end - begin;
      if (end - start >= QUIET_TIME)
        return start;
    }
  return -1;
}

gboolean
gprof_startup_find_phases (GprofAnalysis *analysis, const GprofEpisode *startup, GprofStartupPhases *out)
{
  const GprofProfileInfo *info = gprof_profile_get_info (analysis->profile);
  const GprofEpisode *frame =
      find_last_in (&analysis->phases[2], startup) != NULL ? find_last_in (&analysis->frames, startup) : NULL;

  if (startup->span.start < info->start || startup->span.end > info->end ||
      gprof_analysis_is_in_pieces (analysis))
    return FALSE;

  *out = (GprofStartupPhases){ .ends_with_frame = frame != NULL,
                               .first_idle = find_first_idle (analysis, startup) };
  out->phases[GPROF_STARTUP_LOADING].start = startup->span.start;
  out->phases[GPROF_STARTUP_FRAME] =
      (GprofSpan){ frame != NULL ? frame->span.start : startup->span.end, startup->span.end };
  read_stacks (analysis, startup, out->phases[GPROF_STARTUP_FRAME].start, out);
  for (GprofStartupPhase phase = 0; phase < GPROF_STARTUP_FRAME; phase++)
    out->phases[phase].end = out->phases[phase + 1].start;

  for (guint i = 0; i < analysis->stalls.episodes->len; i++)
    {
      const GprofEpisode *stall = &g_array_index (analysis->stalls.episodes, GprofEpisode, i);

      out->n_later_stalls += stall->thread == startup->thread && stall->span.start >= startup->span.end &&
                             (out->first_idle < 0 || stall->span.start < out->first_idle);
    }
  return TRUE;
}
