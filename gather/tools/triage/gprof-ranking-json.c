/* A ranking as JSON. The layout is documented in docs/triage.md; adding a member keeps the version. */

#include <math.h>

#include "gather/tools/json/gprof-json-out-private.h"
#include "gprof-ranking-private.h"

#define LAYOUT_VERSION 1

static void
add_figures (GprofWriter *json, const GprofTally *tally, gint64 recorded)
{
  put_integer (json, "count", tally->n_stalls);
  put_integer (json, "unfinished", tally->n_unfinished);
  put_integer (json, "files", tally->n_files);
  put_integer (json, "installations", tally->n_installations);
  put_milliseconds (json, "total_ms", tally->total);
  put_milliseconds (json, "p50_ms", tally->n_stalls > 0 ? (double) tally->p50 : NAN);
  put_milliseconds (json, "worst_ms", tally->n_stalls > 0 ? (double) tally->worst : NAN);
  put_milliseconds (json, "recorded_ms", recorded > 0 ? (double) recorded : NAN);
  put_number (json, "per_hour", gprof_tally_get_rate (tally, recorded));
}

static void
add_slices (GprofWriter *json, const char *key, const char *value_key, GArray *slices)
{
  PUT_ARRAY (json, key, i, slices->len)
    {
      const GprofSlice *slice = &g_array_index (slices, GprofSlice, i);

      put_json (json, NULL, "{");
      put_text (json, value_key, *slice->value != '\0' ? slice->value : NULL);
      add_figures (json, &slice->tally, slice->recorded);
      end_object (json);
    }
}

/* With the members that a frame has in a report. A place is FILE:LINE or a library. */
static void
add_stack (GprofWriter *json, const char *stack)
{
  g_auto (GStrv) lines = g_strsplit (stack, "\n", -1);

  PUT_ARRAY (json, "stack", i, g_strv_length (lines))
    {
      char *place = gprof_split_stack_line (lines[i]), *colon = strrchr (place, ':');
      guint64 line = 0;

      if (colon != NULL && g_ascii_string_to_unsigned (colon + 1, 10, 1, G_MAXUINT32, &line, NULL))
        *colon = '\0';
      put_json (json, NULL, "{");
      put_text (json, "name", lines[i]);
      put_text (json, "library", line == 0 && *place != '\0' ? place : NULL);
      put_text (json, "file", line > 0 ? place : NULL);
      put_number (json, "line", line > 0 ? (double) line : NAN);
      end_object (json);
    }
}

static void
add_group (GprofWriter *json, const GprofRanking *ranking, const GprofRankedGroup *group)
{
  put_json (json, NULL, "{");
  put_text (json, "signature", group->signature);
  put_text (json, "callback", group->callback);
  put_text (json, "source", group->source);
  put_text (json, "cause", group->cause);
  put_text (json, "trend", gprof_trend_get_id (group->trend));
  add_figures (json, &group->tally, ranking->recorded);
  put_text (json, "explanation", group->explanation);
  add_stack (json, group->stack);
  put_text (json, "best_file", group->best_file);
  put_milliseconds (json, "best_start_ms", group->best_start);
  add_slices (json, "versions", "version", group->versions);
  add_slices (json, "split", "value", group->split);
  end_object (json);
}

char *
gprof_ranking_json (const GprofRanking *self)
{
  GprofWriter *json = gprof_json_new ("gprofctl-triage", LAYOUT_VERSION);

  add_figures (json, &self->tally, self->recorded);
  add_slices (json, "versions", "version", self->versions);
  put_text (json, "by", self->key);
  add_slices (json, "split", "value", self->split);
  PUT_ARRAY (json, "groups", i, self->groups->len)
    add_group (json, self, self->groups->pdata[i]);
  PUT_ARRAY (json, "skipped", i, self->skipped->len)
    {
      put_json (json, NULL, "{");
      put_text (json, "file", g_array_index (self->skipped, GprofSkippedFile, i).file);
      put_text (json, "reason", g_array_index (self->skipped, GprofSkippedFile, i).reason);
      end_object (json);
    }
  return gprof_json_finish (json);
}
