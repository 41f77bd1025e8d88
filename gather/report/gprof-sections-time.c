/* The sections that share out time: a loop's among its sources, and a start-up's among its phases. */

#include <glib/gi18n-lib.h>

#include "gprof-loop-time-private.h"
#include "gprof-scripts-private.h"
#include "gprof-sections-private.h"

/* A source with less than this part of the busy time is only counted, unless all rows are asked for. */
#define LEAST_SHARE 0.01

const char *
gprof_describe_source (GprofText *out, const char *source, const char *callback)
{
  /* An offset into the toolkit tells less than the source's name does. */
  gboolean is_offset =
      strstr (callback, "+0x") != NULL && gprof_name_is_toolkit (callback) && *source != '\0';
  const char *name = gprof_describe_group_origin (
      out, &(GprofGroup){ .callback = is_offset ? "" : callback, .source = source });

  return *name != '\0' ? name : _ ("sources without a name");
}

static void
add_loop (GprofText *out, GprofAnalysis *analysis, const GprofLoopTime *loop)
{
  guint n_rows = gprof_text_limit (out, loop->sources->len);
  GprofSourceTime rest = { 0 };

  gprof_text_add_heading (
      out, _ ("Main loop"),
      gprof_text_format (out, _ ("busy for %s (%s), idle for %s%s"),
                         gprof_text_format_duration (out, loop->busy),
                         gprof_text_format_share (out, loop->busy, loop->busy + loop->idle),
                         gprof_text_format_duration (out, loop->idle),
                         gprof_describe_thread (out, analysis->profile, loop->thread)));
  gprof_text_begin_table (out, "rrrll");
  gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("Time"), "", _ ("Calls"), _ ("Source"), _ ("Callback"));
  for (guint i = 0; i < loop->sources->len; i++)
    {
      const GprofSourceTime *row = &g_array_index (loop->sources, GprofSourceTime, i);

      if (i >= n_rows || (out->layout.rows > 0 && i > 0 && row->time < LEAST_SHARE * loop->busy))
        rest = (GprofSourceTime){ .time = rest.time + row->time, .count = rest.count + row->count };
      else
        gprof_text_add_row (out, GPROF_STYLE_PLAIN, gprof_text_format_duration (out, row->time),
                            gprof_text_format_share (out, row->time, loop->busy),
                            gprof_text_format (out, "%" G_GINT64_FORMAT, row->count), row->source,
                            row->callback);
    }
  if (rest.count > 0)
    gprof_text_add_row (out, GPROF_STYLE_FAINT, gprof_text_format_duration (out, rest.time),
                        gprof_text_format_share (out, rest.time, loop->busy),
                        gprof_text_format (out, "%" G_GINT64_FORMAT, rest.count), _ ("(all others)"), "");
  if (loop->other > LEAST_SHARE * loop->busy)
    gprof_text_add_row (out, GPROF_STYLE_FAINT, gprof_text_format_duration (out, loop->other),
                        gprof_text_format_share (out, loop->other, loop->busy), "",
                        _ ("(between dispatches)"), "");
  gprof_text_end_table (out, 2);
}

void
gprof_section_loops (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) loops = gprof_analysis_list_loops (analysis);
  guint n_shown = gprof_text_limit (out, loops->len);

  for (guint i = 0; i < n_shown; i++)
    add_loop (out, analysis, &g_array_index (loops, GprofLoopTime, i));
  gprof_text_add_rest (out, loops->len - n_shown);
}

const char *
gprof_describe_starvation (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *starvation)
{
  const GprofMarker *marker = starvation->marker;
  const char *waiter = gprof_analysis_get_text (analysis, marker, GPROF_KEY_WAITER);
  const GprofValue *priority =
      gprof_profile_lookup_value (analysis->profile, marker, GPROF_KEY_PRIORITY, GPROF_FIELD_INTEGER);

  return gprof_text_format (
      out, _ ("%s at %.3f s%s: %s (priority %d) was ready, and waited behind %s"),
      gprof_describe_length (out, starvation), starvation->span.start / 1e9,
      gprof_describe_thread (out, analysis->profile, starvation->thread),
      *waiter != '\0' ? gprof_describe_source (out, waiter, "") : _ ("a source without a name"),
      priority != NULL ? (int) priority->integer : 0,
      gprof_describe_source (out, gprof_analysis_get_text (analysis, marker, GPROF_KEY_SOURCE),
                             gprof_analysis_name_script_callback (analysis, starvation)));
}

void
gprof_section_list_starvations (GprofText *out, GprofAnalysis *analysis, GArray *starvations)
{
  g_autoptr (GArray) longest = gprof_choose_longest (out, starvations, 2);

  for (guint i = 0; i < longest->len; i++)
    gprof_text_add_paragraph (
        out, GPROF_STYLE_PLAIN, 2,
        gprof_describe_starvation (out, analysis, &g_array_index (longest, GprofEpisode, i)));
  gprof_text_add_rest (out, starvations->len - longest->len);
}

void
gprof_section_starvation (GprofText *out, GprofAnalysis *analysis)
{
  const GprofMarkerSet *set = &analysis->starvations;

  if (set->episodes->len == 0)
    return;
  gprof_text_add_heading (out, _ ("Starvation"),
                          gprof_text_format (out, _ ("%u, keeping ready sources waiting for %s"),
                                             set->episodes->len,
                                             gprof_text_format_duration (out, set->total)));
  gprof_section_list_starvations (out, analysis, set->episodes);
}

void
gprof_section_startup_phases (GprofText *out, GprofAnalysis *analysis, const GprofEpisode *startup)
{
  static const char *const names[] = { N_ ("loading"), N_ ("initialising"), N_ ("building the window"),
                                       N_ ("the first frame") };
  GprofStartupPhases found;
  const char *text = NULL;

  if (!gprof_startup_find_phases (analysis, startup, &found))
    return;
  for (GprofStartupPhase phase = 0; phase < GPROF_N_STARTUP_PHASES; phase++)
    if (found.phases[phase].end > found.phases[phase].start)
      text = gprof_text_format (
          out, "%s%s%s %s", text ?: "", text != NULL ? ", " : "", _ (names[phase]),
          gprof_text_format_duration (out, found.phases[phase].end - found.phases[phase].start));
  if (text == NULL)
    return;
  gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2, gprof_text_format (out, _ ("Phases: %s."), text));

  const char *idle =
      found.first_idle < 0
          ? _ ("The loop was not idle for 100 ms before the profile's end")
          : gprof_text_format (out, _ ("The loop first became idle %s after the program began"),
                               gprof_text_format_duration (out, found.first_idle - startup->span.start));
  const char *stalls =
      found.n_later_stalls == 0
          ? ""
          : gprof_text_format (out,
                               g_dngettext (GETTEXT_PACKAGE, ", with %u more stall until then",
                                            ", with %u more stalls until then", found.n_later_stalls),
                               found.n_later_stalls);
  gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2,
                            gprof_text_format (out, "%s %s%s.",
                                               found.ends_with_frame
                                                   ? _ ("It ended with the first frame.")
                                                   : _ ("It ended with the loop's first wait."),
                                               idle, stalls));
}
