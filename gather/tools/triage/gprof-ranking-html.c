/* A ranking as one page, which has no script and loads nothing. */

#include <glib/gi18n-lib.h>

#include "gprof-ranking-words-private.h"
#include "gprof-text.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Stalls, ranked</title>\n<style>\n"
    ":root { color-scheme: light dark; }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 66em; margin: 2em auto; padding: 0 1em; }\n"
    "h2 { font-size: 1.1em; margin: 0; }\n"
    "h2, p, th:first-child, .stack td, li { overflow-wrap: anywhere; }\n"
    "p { margin: .4em 0; }\n"
    "section { border: 1px solid #8885; border-radius: 8px; margin: 1em 0; padding: 1em; overflow-x: auto; "
    "}\n"
    "table { border-collapse: collapse; margin: .6em 0; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: .15em 1.4em .15em 0; text-align: right; font-weight: normal; }\n"
    "th:first-child, .stack td { text-align: left; }\n"
    "table:not(.stack) :is(td, th + th) { white-space: nowrap; }\n"
    "thead { border-bottom: 1px solid #8885; }\n"
    "thead, .faint, .stack td + td { opacity: .7; }\n"
    ".stack, code { font: 13px ui-monospace, monospace; }\n"
    ".stack { margin-left: 1.5em; }\n"
    ".bar { height: 5px; margin: .5em 0; border-radius: 3px; background: #3584e4; }\n"
    ".new, .gone { color: #fff; border-radius: 1em; padding: .1em .7em; margin-left: .7em; font-size: .85em; "
    "}\n"
    ".new { background: #c01c28; }\n"
    ".gone { background: #1b7a4b; }\n"
    "</style>\n<h1>Stalls, ranked</h1>\n";

/* The only way in for text. TAG may have attributes. */
static void
add_element (GprofText *out, const char *tag, const char *text)
{
  g_autofree char *printable = gprof_escape_text (text, "");
  g_autofree char *escaped = g_markup_escape_text (printable, -1);

  if (*text != '\0' || *tag == 't')
    g_string_append_printf (out->text, "<%s>%s</%.*s>", tag, escaped, (int) strcspn (tag, " "), tag);
}

static void
add_row (GprofText *out, const char *cell_tag, GprofSliceRow row)
{
  g_string_append (out->text, "<tr>");
  for (guint i = 0; i < GPROF_SLICE_COLUMNS; i++)
    add_element (out, i == 0 ? "th" : cell_tag, row.cells[i]);
  g_string_append (out->text, "</tr>\n");
}

static void
add_slices (GprofText *out, const char *title, GArray *slices)
{
  if (slices->len == 0)
    return;
  g_string_append (out->text, "\n<table><thead>");
  add_row (out, "th", gprof_describe_slice_columns (title));
  g_string_append (out->text, "</thead>");
  for (guint i = 0; i < slices->len; i++)
    add_row (out, "td", gprof_describe_slice (out, &g_array_index (slices, GprofSlice, i)));
  g_string_append (out->text, "</table>\n");
}

static void
add_stack (GprofText *out, const char *stack)
{
  g_auto (GStrv) lines = g_strsplit (stack, "\n", -1);

  g_string_append (out->text, "\n<table class=\"stack\">");
  for (char **line = lines; *line != NULL; line++)
    {
      const char *place = gprof_split_stack_line (*line);

      g_string_append (out->text, "<tr>");
      add_element (out, "td", *line);
      add_element (out, "td", place);
      g_string_append (out->text, "</tr>\n");
    }
  g_string_append (out->text, "</table>");
}

static void
add_group (GprofText *out, const GprofRanking *ranking, guint index)
{
  const GprofRankedGroup *group = ranking->groups->pdata[index];

  g_string_append_printf (out->text, "\n<section><h2>%u. ", index + 1);
  add_element (out, "span", gprof_describe_tally (out, &group->tally));
  add_element (out, group->trend == GPROF_TREND_NEW ? "span class=\"new\"" : "span class=\"gone\"",
               gprof_describe_trend (out, group));
  g_string_append_printf (out->text, "</h2>\n<div class=\"bar\" style=\"width: %.1f%%\"></div>\n",
                          100.0 * group->tally.total / MAX (ranking->tally.total, 1));
  add_element (out, "p", gprof_describe_ranked_origin (out, group));
  add_element (out, "p", gprof_describe_worst (out, group));
  add_stack (out, group->stack);
  if (ranking->versions->len > 1)
    add_slices (out, _ ("version"), group->versions);
  add_slices (out, ranking->key, group->split);
  add_element (out, "p",
               gprof_text_format (out, _ ("Open %s at %.3f s"), group->best_file, group->best_start / 1e9));
  add_element (out, "code class=\"faint\"", group->signature);
  g_string_append (out->text, "</section>\n");
}

char *
gprof_ranking_html (const GprofRanking *self)
{
  GprofText *out = gprof_text_new (&(GprofLayout){ 0 });

  g_string_append (out->text, head);
  add_element (out, "p", gprof_describe_ranking (out, self));
  add_slices (out, _ ("version"), self->versions);
  add_slices (out, self->key, self->split);
  add_element (out, "p class=\"faint\"", gprof_describe_rates (out, self));
  for (guint i = 0; i < self->groups->len; i++)
    add_group (out, self, i);

  add_element (out, "h2", self->skipped->len > 0 ? "Skipped" : "");
  for (guint i = 0; i < self->skipped->len; i++)
    {
      const GprofSkippedFile *skipped = &g_array_index (self->skipped, GprofSkippedFile, i);

      add_element (out, "p", gprof_text_format (out, "%s: %s", skipped->file, skipped->reason));
    }
  g_string_append (out->text, "\n</html>\n");
  return gprof_text_finish (out);
}
