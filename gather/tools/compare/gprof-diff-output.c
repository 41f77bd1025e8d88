/* A comparison as text, as JSON, and as one profile. */

#include <glib/gi18n-lib.h>
#include <math.h>

#include "gather/profile/gprof-copy-private.h"
#include "gather/report/gprof-text-layout-private.h"
#include "gather/tools/json/gprof-json-out-private.h"
#include "gprof-diff-private.h"

#define LAYOUT_VERSION 1

typedef enum
{
  TABLE_HEAP,
  TABLE_OBJECTS,
  TABLE_SELF,
  TABLE_TOTAL,
  TABLE_LOOP,
  TABLE_MARKERS,
  TABLE_GROUPS,
  TABLE_WAITS,
  N_TABLES,
} Table;

static const struct
{
  const char *key;
  const char *title;
} tables[N_TABLES] = {
  { "heap", N_ ("Live memory, by the function that allocated it") },
  { "objects", N_ ("Live objects") },
  { "functions_self", N_ ("Functions by self CPU time") },
  { "functions_total", N_ ("Functions by total CPU time") },
  { "overall", N_ ("Stalls, frames, start-up and CPU time") },
  { "markers", N_ ("Markers") },
  { "groups", N_ ("Stalls by group") },
  { "waits", N_ ("Waits of main threads by cause") },
};

static Table
get_table (const GprofChange *change)
{
  if (change->subject == GPROF_SUBJECT_FUNCTION)
    return change->figure == GPROF_FIGURE_SELF ? TABLE_SELF : TABLE_TOTAL;
  if (change->figure == GPROF_FIGURE_LIVE)
    return change->subject == GPROF_SUBJECT_OBJECTS ? TABLE_OBJECTS : TABLE_HEAP;
  if (change->subject == GPROF_SUBJECT_GROUP)
    return TABLE_GROUPS;
  if (change->subject == GPROF_SUBJECT_WAIT)
    return TABLE_WAITS;
  return change->subject == GPROF_SUBJECT_MARKER ? TABLE_MARKERS : TABLE_LOOP;
}

/* As --fail-if would name it. */
static char *
name_figure (const GprofChange *change)
{
  const char *subject = gprof_subject_get_id (change->subject),
             *figure = gprof_figure_get_id (change->figure);

  if (change->subject == GPROF_SUBJECT_STARTUP || change->subject == GPROF_SUBJECT_CPU)
    return g_strdup (subject);
  return change->name != NULL ? g_strdup_printf ("%s:%s.%s", subject, change->name, figure)
                              : g_strdup_printf ("%s.%s", subject, figure);
}

static gboolean
has_spread (GprofDiff *self)
{
  return self->runs[GPROF_SIDE_BEFORE]->len + self->runs[GPROF_SIDE_AFTER]->len > 2;
}

static const char *
describe_method (GprofText *out, GprofDiff *self)
{
  return gprof_text_format (
      out,
      has_spread (self) ? _ ("Figures are means of the runs, and noise is the standard error from their "
                             "spread. A change is real when it is %g%% or more and passes a t-test, with a "
                             "Bonferroni correction that leaves a %g%% chance of any false alarm.")
                        : _ ("With one run a side, only the sampling noise is known: the standard error of a "
                             "count of samples. A change is beyond it when it is %g%% or more and passes a "
                             "z-test, with a Bonferroni correction to %g%% overall. Runs also differ by more "
                             "than that; to tell, give several with --before and --after."),
      100 * GPROF_DIFF_LEAST_CHANGE, 100 * GPROF_DIFF_FALSE_ALARMS);
}

static const char *
get_warning (GprofText *out, GprofDiff *self, guint index)
{
  return gprof_text_format (out, _ (self->warnings->pdata[2 * index]), self->warnings->pdata[2 * index + 1]);
}

static const char *
format_value (GprofText *out, const GprofChange *change, double value)
{
  GprofQuantity quantity = gprof_figure_get_quantity (change->subject, change->figure);

  if (isnan (value))
    return "?";
  return quantity == GPROF_QUANTITY_TIME
             ? gprof_text_format_milliseconds (out, value)
             : gprof_text_format_amount (
                   out, value, quantity == GPROF_QUANTITY_BYTES ? GPROF_UNIT_BYTES : GPROF_UNIT_NUMBER);
}

static const char *
describe_verdict (GprofDiff *self, const GprofChange *change)
{
  if (change->subject == GPROF_SUBJECT_OBJECTS && self->is_of_one_heap)
    return _ ("exact");
  if (change->is_real)
    return has_spread (self) ? _ ("real") : _ ("beyond noise");
  return isnan (change->noise.p_value) ? _ ("noise unknown") : _ ("within noise");
}

static void
add_row (GprofText *out, GprofDiff *self, const GprofChange *change)
{
  double size = gprof_change_get_size (change), before = change->sides[GPROF_SIDE_BEFORE].mean;
  g_autofree char *figure = name_figure (change);

  gprof_text_add_row (
      out,
      !change->is_real && !change->is_new ? GPROF_STYLE_PLAIN
      : size > 0                          ? GPROF_STYLE_BAD
                                          : GPROF_STYLE_GOOD,
      gprof_text_format (out, "%s%s", size > 0 ? "+" : "", format_value (out, change, size)),
      before > 0 ? gprof_text_format (out, "%+.0f%%", 100 * size / before) : _ ("new"),
      format_value (out, change, before), format_value (out, change, change->sides[GPROF_SIDE_AFTER].mean),
      format_value (out, change, change->noise.standard_error), describe_verdict (self, change),
      change->subject == GPROF_SUBJECT_FUNCTION || change->subject == GPROF_SUBJECT_SITE ? change->name
                                                                                         : figure,
      change->library ?: "");
}

static void
add_table (GprofText *out, GprofDiff *self, Table table)
{
  guint n_rows = 0, n_real_left_out = 0;

  for (guint i = 0; i < self->changes->len; i++)
    {
      const GprofChange *change = &g_array_index (self->changes, GprofChange, i);

      if (get_table (change) != table ||
          (out->layout.rows > 0 &&
           (gprof_change_get_size (change) == 0 || (table != TABLE_SELF && !change->is_telling))))
        continue;
      if (n_rows >= gprof_text_limit (out, G_MAXUINT))
        {
          n_real_left_out += change->is_real || change->is_new;
          continue;
        }
      if (n_rows++ == 0)
        {
          gprof_text_add_heading (out, _ (tables[table].title), NULL);
          gprof_text_begin_table (out, table == TABLE_GROUPS ? "rrrrrltf" : "rrrrrllf");
          gprof_text_add_row (out, GPROF_STYLE_FAINT, _ ("change"), "", _ ("before"), _ ("after"),
                              _ ("noise"), "", "", "");
        }
      add_row (out, self, change);
    }
  if (n_rows > 0)
    gprof_text_end_table (out, 2);
  gprof_text_add_rest (out, n_real_left_out);
}

static guint
count_real (GprofDiff *self)
{
  guint count = 0;

  for (guint i = 0; i < self->changes->len; i++)
    count += g_array_index (self->changes, GprofChange, i).is_real;
  return count;
}

static guint
count_new_groups (GprofDiff *self)
{
  guint count = 0;

  for (guint i = 0; i < self->changes->len; i++)
    {
      const GprofChange *change = &g_array_index (self->changes, GprofChange, i);

      count += change->is_new && change->figure == GPROF_FIGURE_COUNT;
    }
  return count;
}

char *
gprof_diff_text (GprofDiff *self, const GprofLayout *layout)
{
  GprofText *out = gprof_text_new (layout);
  guint n_new = count_new_groups (self);

  gprof_text_add (out, GPROF_STYLE_PLAIN, _ ("Runs: %u before, %u after. "),
                  self->runs[GPROF_SIDE_BEFORE]->len, self->runs[GPROF_SIDE_AFTER]->len);
  if (n_new > 0)
    gprof_text_add (
        out, GPROF_STYLE_BAD,
        g_dngettext (GETTEXT_PACKAGE, "%u group of stalls is new.", "%u groups of stalls are new.", n_new),
        n_new);
  else
    gprof_text_add (out, GPROF_STYLE_STRONG, "%s",
                    count_real (self) == 0 ? _ ("No change stands out from the noise.")
                                           : _ ("Changes that stand out from the noise come first."));
  gprof_text_end_line (out);

  if (self->is_of_one_heap)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 0,
                              _ ("Both are captures of one process, so a change in memory is what it gained "
                                 "or freed between them."));
  if (self->warnings->len > 0)
    gprof_text_add_heading (out, _ ("Warnings"), NULL);
  for (guint i = 0; i < self->warnings->len / 2; i++)
    gprof_text_add_paragraph (out, GPROF_STYLE_PLAIN, 2, get_warning (out, self, i));
  if (n_new > 0)
    add_table (out, self, TABLE_GROUPS);
  for (Table table = 0; table < N_TABLES; table++)
    if (table != TABLE_GROUPS || n_new == 0)
      add_table (out, self, table);
  gprof_text_end_line (out);
  gprof_text_add_paragraph (out, GPROF_STYLE_FAINT, 0, describe_method (out, self));
  return gprof_text_finish (out);
}

static void
add_json_change (GprofWriter *json, const GprofChange *change)
{
  static const char *const units[] = { "ms", "count", "bytes" };
  GprofQuantity quantity = gprof_figure_get_quantity (change->subject, change->figure);
  double scale = quantity == GPROF_QUANTITY_TIME ? 1e6 : 1;
  g_autofree char *figure = name_figure (change);

  put_json (json, NULL, "{");
  put_text (json, "figure", figure);
  put_text (json, "name", change->name);
  put_text (json, "library", change->library);
  put_text (json, "unit", units[quantity]);
  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    put_number (json, gprof_side_get_id (side), change->sides[side].mean / scale);
  put_number (json, "change", gprof_change_get_size (change) / scale);
  put_number (json, "noise", change->noise.standard_error / scale);
  put_number (json, "p_value", change->noise.p_value);
  put_text (json, "verdict", change->is_real ? "real" : isnan (change->noise.p_value) ? "unknown" : "noise");
  if (change->subject == GPROF_SUBJECT_GROUP)
    put_boolean (json, "new", change->is_new);
  end_object (json);
}

char *
gprof_diff_json (GprofDiff *self)
{
  GprofWriter *json = gprof_json_new ("gprofctl-diff", LAYOUT_VERSION);
  GprofText *out = gprof_text_new (&(GprofLayout){ 0 });

  put_integer (json, "runs_before", self->runs[GPROF_SIDE_BEFORE]->len);
  put_integer (json, "runs_after", self->runs[GPROF_SIDE_AFTER]->len);
  put_text (json, "noise", has_spread (self) ? "runs" : "sampling");
  put_text (json, "method", describe_method (out, self));
  put_integer (json, "real_changes", count_real (self));
  put_integer (json, "new_groups", count_new_groups (self));
  PUT_ARRAY (json, "warnings", i, self->warnings->len / 2)
    put_text (json, NULL, get_warning (out, self, i));
  g_free (gprof_text_finish (out));

  for (Table table = 0; table < N_TABLES; table++)
    {
      put_json (json, tables[table].key, "[");
      for (guint i = 0; i < self->changes->len; i++)
        if (get_table (&g_array_index (self->changes, GprofChange, i)) == table)
          add_json_change (json, &g_array_index (self->changes, GprofChange, i));
      end_array (json);
    }
  return gprof_json_finish (json);
}

typedef struct
{
  GprofDiff *diff;
  GprofProfile *run;
} Merging;

static void
match_library (GprofLibrary *library, guint32 index, gpointer data)
{
  Merging *merging = data;

  library->name = gprof_diff_name_library (merging->diff, merging->run, index);
}

static gboolean
drop_marker (GprofMarker *marker, guint32 thread, gpointer data)
{
  return FALSE;
}

static gboolean
drop_series (GprofSeries *series, gpointer data)
{
  return FALSE;
}

static void
merge_run (GprofDiff *self, GprofBuilder *builder, GprofSide side, GprofProfile *run)
{
  static const GprofCopyEdits edits = { .library = match_library,
                                        .marker = drop_marker,
                                        .series = drop_series };
  GprofProfile *merged = gprof_builder_peek (builder);
  Merging merging = { self, run };
  g_autoptr (GprofCopier) copier = gprof_copier_new (builder, run, &edits, &merging);
  g_autofree char *n_runs = g_strdup_printf ("%u", self->runs[side]->len);
  guint32 process = gprof_profile_get_n_processes (merged);

  gprof_copier_copy_all (copier);
  for (; process < gprof_profile_get_n_processes (merged); process++)
    {
      gprof_builder_add_note (
          builder, &(GprofNote){ GPROF_NOTE_METADATA, process, "comparison-side", gprof_side_get_id (side) });
      gprof_builder_add_note (builder,
                              &(GprofNote){ GPROF_NOTE_METADATA, process, "comparison-runs", n_runs });
    }
}

GprofProfile *
gprof_diff_merge (GprofDiff *self, GError **error)
{
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  GprofProfileInfo info = *gprof_profile_get_info (g_ptr_array_index (self->runs[GPROF_SIDE_BEFORE], 0));
  GprofText *out = gprof_text_new (&(GprofLayout){ 0 });

  for (guint i = 0; i < self->warnings->len / 2; i++)
    gprof_builder_add_note (
        builder, &(GprofNote){ GPROF_NOTE_WARNING, GPROF_NONE, "comparison", get_warning (out, self, i) });
  g_free (gprof_text_finish (out));

  for (GprofSide side = 0; side < GPROF_N_SIDES; side++)
    for (guint i = 0; i < self->runs[side]->len; i++)
      {
        GprofProfile *run = g_ptr_array_index (self->runs[side], i);

        merge_run (self, builder, side, run);
        info.start = MIN (info.start, gprof_profile_get_info (run)->start);
        info.end = MAX (info.end, gprof_profile_get_info (run)->end);
      }
  return gprof_builder_finish (builder, &info) ?: gprof_fail_for_memory (error);
}
