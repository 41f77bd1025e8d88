/* Puts the sections together into the text report and its summary. */

#include "gprof-report.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-select-private.h"
#include "gather/symbols/gprof-symbol-advice-private.h"
#include "gprof-blockers-private.h"
#include "gprof-heap-words-private.h"
#include "gprof-sections-private.h"
#include "gprof-verdict-private.h"

#define N_HOTTEST 3
#define MIN_HOT_SHARE 0.03

/* Such as “org.gnome.Maps 45.1”, as far as the application told it, or NULL. */
static const char *
name_application (GprofText *out, GprofProfile *profile)
{
  const char *id = gprof_profile_lookup_metadata (profile, 0, "application-id") ?: "";
  const char *version = gprof_profile_lookup_metadata (profile, 0, "application-version") ?: "";

  if (*id == '\0' && *version == '\0')
    return NULL;
  return gprof_text_format (out, "%s%s%s", id, *id != '\0' && *version != '\0' ? " " : "", version);
}

static void
add_title (GprofText *out, GprofAnalysis *analysis)
{
  GprofProfile *profile = analysis->profile;
  const GprofProfileInfo *info = gprof_profile_get_info (profile);
  guint32 n_others = gprof_profile_get_n_processes (profile) - 1;
  const GprofProcess *process = gprof_profile_get_process (profile, 0);
  const char *application = name_application (out, profile);

  if (application != NULL)
    gprof_text_add (out, GPROF_STYLE_STRONG, "%s, ", application);
  gprof_text_add (out, GPROF_STYLE_STRONG, "%s", process->name);
  gprof_text_add (out, GPROF_STYLE_PLAIN, " (%d)", process->pid);
  if (n_others > 0)
    gprof_text_add (
        out, GPROF_STYLE_PLAIN,
        g_dngettext (GETTEXT_PACKAGE, " and %u other process", " and %u other processes", n_others),
        n_others);
  gprof_text_add (out, GPROF_STYLE_PLAIN, _ (": %s recorded, %s of CPU time"),
                  gprof_text_format_duration (out, info->end - info->start),
                  gprof_text_format_duration (out, analysis->times.by_state[GPROF_SAMPLE_RUNNING]));
  if (n_others == 0)
    gprof_text_add (out, process->ending == GPROF_ENDING_SIGNAL ? GPROF_STYLE_BAD : GPROF_STYLE_PLAIN, ", %s",
                    gprof_describe_ending (out, process));
  gprof_text_end_line (out);
}

static void
add_circumstances (GprofText *out, GprofAnalysis *analysis)
{
  const GprofProfileInfo *info = gprof_profile_get_info (analysis->profile);
  const char *tick_source = gprof_profile_lookup_metadata (analysis->profile, GPROF_NONE, "tick-source");
  const char *selection = gprof_profile_lookup_metadata (analysis->profile, GPROF_NONE, GPROF_SELECTION_KEY);

  gprof_text_add (out, GPROF_STYLE_FAINT, _ ("From %.3f s to %.3f s, interval %g ms"), info->start / 1e9,
                  info->end / 1e9, info->interval / 1e6);
  if (tick_source != NULL)
    gprof_text_add (out, GPROF_STYLE_FAINT, _ (", ticks from %s"), tick_source);
  gprof_text_end_line (out);
  if (gprof_profile_samples_only_stalls (analysis->profile))
    gprof_text_add_paragraph (
        out, GPROF_STYLE_PLAIN, 0,
        gprof_text_format (
            out,
            _ ("Only slow turns and frames were sampled (mode stalls). %s of the CPU time has no "
               "stack, and other waits are in no table."),
            gprof_text_format_duration (out, analysis->times.unsampled)));
  if (selection != NULL)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 0,
                              gprof_text_format (out, _ ("Selected with %s"), selection));
}

static void
add_verdict (GprofText *out, GprofAnalysis *analysis, GprofStyle style)
{
  g_autoptr (GArray) findings = gprof_verdict_new (out, analysis);

  for (guint i = 0; i < findings->len; i++)
    gprof_text_add_paragraph (out, style, 2, g_array_index (findings, GprofFinding, i).text);
}

/* First what is missing from the figures, then what has a remedy, then the most frequent. */
static int
compare_notes (gconstpointer a, gconstpointer b)
{
  const GprofNote *first = a, *second = b;

  return GPROF_COMPARE (gprof_note_tells_of_gap (second, TRUE), gprof_note_tells_of_gap (first, TRUE))
             ?: GPROF_COMPARE (g_str_equal (second->key, GPROF_MISSING_SYMBOLS_KEY), g_str_equal (first->key, GPROF_MISSING_SYMBOLS_KEY))
             ?: GPROF_COMPARE (second->count, first->count);
}

/* Notes of KIND, the most useful first. Those that several processes share are summed. */
static GArray *
list_notes (GprofProfile *profile, GprofNoteKind kind)
{
  g_autoptr (GHashTable) by_text = g_hash_table_new (NULL, NULL);
  GArray *notes = g_array_new (FALSE, FALSE, sizeof (GprofNote));

  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);
      /* Each capture of a combined profile lists its own libraries, with the same advice. */
      const char *text = g_str_equal (note->key, GPROF_MISSING_SYMBOLS_KEY) ? note->key : note->text;
      gpointer index;

      if (note->kind != kind)
        continue;
      if (g_hash_table_lookup_extended (by_text, text, NULL, &index))
        g_array_index (notes, GprofNote, GPOINTER_TO_UINT (index)).count += note->count;
      else
        {
          g_hash_table_insert (by_text, (gpointer) text, GUINT_TO_POINTER (notes->len));
          g_array_append_vals (notes, note, 1);
        }
    }
  g_array_sort (notes, compare_notes);
  return notes;
}

static void
add_notes (GprofText *out, GArray *notes)
{
  for (guint i = 0; i < notes->len; i++)
    {
      const GprofNote *note = &g_array_index (notes, GprofNote, i);
      const char *text = *note->text != '\0' ? _ (note->text) : "";

      if (note->count > 0)
        text = gprof_text_format (out, "%s (%" G_GUINT64_FORMAT "): %s", note->key, note->count, text);
      gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2, text);
    }
}

static void
add_pauses (GprofText *out, GprofAnalysis *analysis)
{
  if (analysis->pauses.episodes->len > 0)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2,
                              gprof_text_format (out, _ ("The profiler was paused for %s."),
                                                 gprof_text_format_duration (out, analysis->pauses.total)));
}

static void
add_report (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) lost_records = list_notes (analysis->profile, GPROF_NOTE_LOST_RECORDS);
  g_autoptr (GArray) lost_detail = list_notes (analysis->profile, GPROF_NOTE_LOST_DETAIL);
  g_autoptr (GArray) warnings = list_notes (analysis->profile, GPROF_NOTE_WARNING);
  const GprofHeapSites *heap = gprof_analysis_get_heap (analysis);
  gboolean has_leak = heap != NULL && heap->leaks->len > 0;

  if (gprof_profile_get_n_processes (analysis->profile) == 0)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 0, _ ("Nothing was recorded."));
  else
    {
      add_title (out, analysis);
      add_circumstances (out, analysis);
    }
  if (lost_records->len > 0)
    gprof_text_add_paragraph (out, GPROF_STYLE_BAD, 0, _ ("Some of the run is missing: see Losses, below."));
  if (gprof_profile_get_n_processes (analysis->profile) > 0)
    {
      gprof_text_add_heading (out, _ ("Verdict"), NULL);
      add_verdict (out, analysis, GPROF_STYLE_STRONG);
    }

  gprof_section_deadlocks (out, analysis);
  if (has_leak)
    gprof_section_heap (out, analysis);
  gprof_section_scripts (out, analysis);
  gprof_section_stalls (out, analysis);
  gprof_section_starvation (out, analysis);
  gprof_section_frames (out, analysis);
  gprof_section_loops (out, analysis);
  gprof_section_startup (out, analysis);
  gprof_section_functions (out, analysis);
  gprof_section_waits (out, analysis);
  gprof_section_threads (out, analysis);
  gprof_section_processes (out, analysis);
  gprof_section_markers (out, analysis);
  gprof_section_growth (out, analysis);
  if (!has_leak)
    gprof_section_heap (out, analysis);

  if (lost_records->len + lost_detail->len + analysis->pauses.episodes->len > 0)
    gprof_text_add_heading (out, _ ("Losses"), NULL);
  add_notes (out, lost_records);
  add_pauses (out, analysis);
  add_notes (out, lost_detail);
  if (warnings->len > 0)
    gprof_text_add_heading (out, _ ("Warnings"), NULL);
  add_notes (out, warnings);
}

static void
add_hottest (GprofText *out, GprofAnalysis *analysis)
{
  g_autofree GprofTotal *totals =
      gprof_totals_new (analysis->profile, NULL, gprof_profile_get_n_functions (analysis->profile));
  g_autoptr (GArray) ranks = gprof_analysis_rank_functions (analysis, totals, FALSE);

  for (guint i = 0; i < MIN (ranks->len, N_HOTTEST); i++)
    {
      guint32 index = g_array_index (ranks, guint32, i);

      if (totals[index].self.time < MIN_HOT_SHARE * analysis->times.by_state[GPROF_SAMPLE_RUNNING])
        break;
      gprof_text_add_row (
          out, GPROF_STYLE_PLAIN, i == 0 ? _ ("Hottest") : "",
          gprof_text_format (out, "%3s %.70s",
                             gprof_text_format_share (out, totals[index].self.time,
                                                      analysis->times.by_state[GPROF_SAMPLE_RUNNING]),
                             gprof_profile_get_function (analysis->profile, index)->name));
    }
}

static void
add_summary (GprofText *out, GprofAnalysis *analysis)
{
  g_autoptr (GArray) lost_records = list_notes (analysis->profile, GPROF_NOTE_LOST_RECORDS);
  g_autoptr (GArray) growth = gprof_analysis_list_growth (analysis);
  const GprofEpisode *startup = gprof_marker_set_find_longest (&analysis->startups);

  add_title (out, analysis);
  add_verdict (out, analysis, GPROF_STYLE_STRONG);
  gprof_text_begin_table (out, "ft");
  if (analysis->watches_loop)
    gprof_text_add_row (out, GPROF_STYLE_PLAIN, _ ("Stalls"), gprof_describe_stalls (out, analysis));
  if (analysis->frames.episodes->len > 0)
    gprof_text_add_row (out, GPROF_STYLE_PLAIN, _ ("Frames"), gprof_describe_frames (out, analysis));
  if (startup != NULL)
    gprof_text_add_row (out, GPROF_STYLE_PLAIN, _ ("Start-up"), gprof_describe_length (out, startup));
  add_hottest (out, analysis);
  if (gprof_analysis_get_heap (analysis) != NULL)
    gprof_text_add_row (out, GPROF_STYLE_PLAIN, _ ("Heap"),
                        gprof_describe_heap (out, gprof_analysis_get_heap (analysis)));
  for (guint i = 0; i < MIN (growth->len, N_HOTTEST); i++)
    gprof_text_add_row (out, GPROF_STYLE_PLAIN, i == 0 ? _ ("Growth") : "",
                        gprof_describe_growth (out, analysis, &g_array_index (growth, GprofGrowth, i)));
  gprof_text_end_table (out, 2);
  add_notes (out, lost_records);
}

static char *
render (GprofProfile *profile, const GprofLayout *layout, void (*add) (GprofText *, GprofAnalysis *))
{
  g_autoptr (GprofAnalysis) analysis = gprof_analysis_new (profile);
  GprofText *out = gprof_text_new (layout);

  add (out, analysis);
  return gprof_text_finish (out);
}

char *
gprof_report_text (GprofProfile *profile, const GprofLayout *layout)
{
  return render (profile, layout, add_report);
}

char *
gprof_report_summary (GprofProfile *profile, const GprofLayout *layout)
{
  return render (profile, layout, gprof_profile_get_n_processes (profile) > 0 ? add_summary : add_report);
}

/**
 * gprof_profile_write_report:
 * @self: a profile
 * @max_rows: the most rows in each table, or 0 for all
 * @stream: where to write it; it stays open
 * @cancellable: (nullable): cancels the writing
 * @error: where to put an error
 *
 * Writes what `gprofctl report` prints: stalls, frames, start-up, the hottest functions and more.
 *
 * The text is UTF-8, in English in every locale, and safe to show on a terminal. It is for people, and its
 * layout may change. This blocks for a time that grows with the profile; any thread may call it.
 *
 * Returns: whether the whole report was written
 * Since: 1.0
 */
gboolean
gprof_profile_write_report (GprofProfile *self, guint max_rows, GOutputStream *stream,
                            GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (GPROF_IS_PROFILE (self), FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  g_autofree char *text = gprof_report_text (self, &(GprofLayout){ .rows = max_rows });
  return g_output_stream_write_all (stream, text, strlen (text), NULL, cancellable, error);
}
