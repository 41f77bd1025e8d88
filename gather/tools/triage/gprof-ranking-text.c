/* A ranking in words, and as text for a terminal. */

#include <glib/gi18n-lib.h>
#include <math.h>

#include "gather/report/gprof-groups-private.h"
#include "gprof-ranking-words-private.h"

static const char *
format_count (GprofText *out, guint64 count)
{
  return gprof_text_format (out, "%" G_GUINT64_FORMAT, count);
}

GprofSliceRow
gprof_describe_slice_columns (const char *title)
{
  return (GprofSliceRow){ { title, _ ("stalls"), _ ("an hour"), _ ("total"), "p50", _ ("worst"),
                            _ ("installations"), _ ("recorded") } };
}

GprofSliceRow
gprof_describe_slice (GprofText *out, const GprofSlice *slice)
{
  const GprofTally *tally = &slice->tally;
  double rate = gprof_tally_get_rate (tally, slice->recorded);

  return (GprofSliceRow){ {
      *slice->value != '\0' ? slice->value : _ ("(unknown)"),
      format_count (out, tally->n_stalls),
      isnan (rate) ? "?" : gprof_text_format_amount (out, rate, GPROF_UNIT_NUMBER),
      gprof_text_format_duration (out, tally->total),
      tally->n_stalls > 0 ? gprof_text_format_duration (out, tally->p50) : "",
      tally->n_stalls > 0 ? gprof_text_format_duration (out, tally->worst) : "",
      tally->n_installations > 0 ? format_count (out, tally->n_installations) : "?",
      slice->recorded > 0 ? gprof_text_format_duration (out, slice->recorded) : "?",
  } };
}

const char *
gprof_describe_tally (GprofText *out, const GprofTally *tally)
{
  gulong n_stalls = tally->n_stalls, n_files = tally->n_files, n_installations = tally->n_installations;
  const char *text =
      gprof_text_format (out, g_dngettext (GETTEXT_PACKAGE, "%s in %lu stall", "%s in %lu stalls", n_stalls),
                         gprof_text_format_duration (out, tally->total), n_stalls);

  if (tally->n_unfinished > 0)
    text = gprof_text_format (out, _ ("%s (%lu not over)"), text, (gulong) tally->n_unfinished);
  text = gprof_text_format (out, g_dngettext (GETTEXT_PACKAGE, "%s, %lu file", "%s, %lu files", n_files),
                            text, n_files);
  if (n_installations > 0)
    text = gprof_text_format (
        out, g_dngettext (GETTEXT_PACKAGE, "%s, %lu installation", "%s, %lu installations", n_installations),
        text, n_installations);
  return text;
}

const char *
gprof_describe_ranking (GprofText *out, const GprofRanking *ranking)
{
  const char *text = gprof_describe_tally (out, &ranking->tally);
  guint n_skipped = ranking->skipped->len, n_new = 0;

  for (guint i = 0; i < ranking->groups->len; i++)
    n_new += ((GprofRankedGroup *) ranking->groups->pdata[i])->trend == GPROF_TREND_NEW;
  text = gprof_text_format (
      out, g_dngettext (GETTEXT_PACKAGE, "%s: %u group", "%s: %u groups", ranking->groups->len), text,
      ranking->groups->len);
  if (n_new > 0)
    text = gprof_text_format (out, g_dngettext (GETTEXT_PACKAGE, "%s, %u new", "%s, %u new", n_new), text,
                              n_new);
  if (n_skipped > 0)
    text = gprof_text_format (
        out, g_dngettext (GETTEXT_PACKAGE, "%s; %u file was skipped", "%s; %u files were skipped", n_skipped),
        text, n_skipped);
  return text;
}

const char *
gprof_describe_rates (GprofText *out, const GprofRanking *ranking)
{
  gulong n_untimed = ranking->tally.n_stalls - ranking->tally.n_timed;
  const char *caveat = _ ("True rates are lower, since the time after a run's last stall is in no file.");

  if (ranking->recorded == 0)
    return _ ("Rates are unknown: only stall files of libgprof 1.1 or later say how long was recorded.");
  if (n_untimed == 0)
    return caveat;
  return gprof_text_format (
      out,
      g_dngettext (GETTEXT_PACKAGE, "%s They leave out %lu stall whose file has no recorded time.",
                   "%s They leave out %lu stalls whose files have no recorded time.", n_untimed),
      caveat, n_untimed);
}

const char *
gprof_describe_trend (GprofText *out, const GprofRankedGroup *group)
{
  if (group->trend == GPROF_TREND_NONE)
    return "";
  return gprof_text_format (out, group->trend == GPROF_TREND_NEW ? _ ("new in %s") : _ ("gone after %s"),
                            g_array_index (group->versions, GprofSlice, group->versions->len - 1).value);
}

const char *
gprof_describe_ranked_origin (GprofText *out, const GprofRankedGroup *group)
{
  return gprof_describe_group_origin (out,
                                      &(GprofGroup){ .callback = group->callback, .source = group->source });
}

const char *
gprof_describe_worst (GprofText *out, const GprofRankedGroup *group)
{
  return gprof_text_format (out, _ ("p50 %s, worst %s, of which %s"),
                            gprof_text_format_duration (out, group->tally.p50),
                            gprof_text_format_duration (out, group->tally.worst), group->explanation);
}

static void
add_row (GprofText *out, GprofStyle style, GprofSliceRow row)
{
  gprof_text_add_row (out, style, row.cells[0], row.cells[1], row.cells[2], row.cells[3], row.cells[4],
                      row.cells[5], row.cells[6], row.cells[7]);
}

/* Of versions, the last matter most. */
static void
add_slices (GprofText *out, const char *key, GArray *slices, guint indent)
{
  guint n_shown = gprof_text_limit (out, slices->len), first = key == NULL ? slices->len - n_shown : 0;

  if (slices->len == 0)
    return;
  gprof_text_begin_table (out, "lrrrrrrr");
  add_row (out, GPROF_STYLE_FAINT, gprof_describe_slice_columns (key ?: _ ("version")));
  for (guint i = first; i < first + n_shown; i++)
    add_row (out, GPROF_STYLE_PLAIN, gprof_describe_slice (out, &g_array_index (slices, GprofSlice, i)));
  gprof_text_end_table (out, indent);
  if (n_shown < slices->len)
    gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, indent,
                              gprof_text_format (out, _ ("and %u more"), slices->len - n_shown));
}

static void
add_stack (GprofText *out, const char *stack)
{
  g_auto (GStrv) lines = g_strsplit (stack, "\n", -1);

  gprof_text_begin_table (out, "lf");
  for (char **line = lines; *line != NULL; line++)
    gprof_text_add_row (out, GPROF_STYLE_PLAIN, *line, gprof_split_stack_line (*line));
  gprof_text_end_table (out, 8);
}

static void
add_group (GprofText *out, const GprofRanking *ranking, guint index)
{
  const GprofRankedGroup *group = ranking->groups->pdata[index];
  const char *origin = gprof_describe_ranked_origin (out, group);

  gprof_text_end_line (out);
  gprof_text_add (out, GPROF_STYLE_STRONG, "%2u. %s", index + 1, gprof_describe_tally (out, &group->tally));
  if (group->trend != GPROF_TREND_NONE)
    gprof_text_add (out, group->trend == GPROF_TREND_NEW ? GPROF_STYLE_BAD : GPROF_STYLE_GOOD, "  [%s]",
                    gprof_describe_trend (out, group));
  gprof_text_end_line (out);
  gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, 4, group->signature);
  if (*origin != '\0')
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 4, origin);
  gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 4, gprof_describe_worst (out, group));
  add_stack (out, group->stack);
  if (ranking->versions->len > 1)
    add_slices (out, NULL, group->versions, 4);
  add_slices (out, ranking->key, group->split, 4);
  gprof_text_add (out, GPROF_STYLE_PLAIN, "    ");
  gprof_text_add (out, GPROF_STYLE_PLAIN, _ ("Open %s at %.3f s"), group->best_file, group->best_start / 1e9);
  gprof_text_end_line (out);
}

char *
gprof_ranking_text (const GprofRanking *self, const GprofLayout *layout)
{
  GprofText *out = gprof_text_new (layout);
  guint n_left_out = 0;

  gprof_text_add_paragraph (out, GPROF_STYLE_STRONG, 0, gprof_describe_ranking (out, self));
  gprof_text_end_line (out);
  add_slices (out, NULL, self->versions, 2);
  add_slices (out, self->key, self->split, 2);
  gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, 2, gprof_describe_rates (out, self));

  /* What is new has had the least time to add up, so it gets rows of its own. */
  for (guint i = 0, n_new = 0, n_rows = gprof_text_limit (out, self->groups->len); i < self->groups->len; i++)
    if ((((GprofRankedGroup *) self->groups->pdata[i])->trend == GPROF_TREND_NEW && n_new++ < n_rows) ||
        i < n_rows)
      add_group (out, self, i);
    else
      n_left_out++;
  if (n_left_out > 0)
    gprof_text_end_line (out);
  gprof_text_add_rest (out, n_left_out);
  return gprof_text_finish (out);
}
