/* Holds the ranking of many files' stalls, orders it, and marks what is new or gone. */

#include "gprof-ranking-private.h"

#include <math.h>

#include "exporters/common/gprof-stall-facts.h"
#include "gather/report/gprof-analysis-private.h"

static GArray *
slices_new (void)
{
  return g_array_new (FALSE, TRUE, sizeof (GprofSlice));
}

static void
group_free (gpointer data)
{
  GprofRankedGroup *self = data;

  g_array_unref (self->versions);
  g_array_unref (self->split);
  g_free (self);
}

GprofRanking *
gprof_ranking_new (const char *key)
{
  GprofRanking *self = g_new (GprofRanking, 1);

  *self = (GprofRanking){ .versions = slices_new (),
                          .split = slices_new (),
                          .groups = g_ptr_array_new_with_free_func (group_free),
                          .skipped = g_array_new (FALSE, FALSE, sizeof (GprofSkippedFile)),
                          .strings = g_string_chunk_new (4096) };
  self->key = key != NULL ? gprof_ranking_keep (self, key) : NULL;
  return self;
}

void
gprof_ranking_free (GprofRanking *self)
{
  g_array_unref (self->versions);
  g_array_unref (self->split);
  g_ptr_array_unref (self->groups);
  g_array_unref (self->skipped);
  g_string_chunk_free (self->strings);
  g_free (self);
}

const char *
gprof_ranking_keep (GprofRanking *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  return g_string_chunk_insert_const (self->strings, valid);
}

GprofRankedGroup *
gprof_ranking_add_group (GprofRanking *self, const char *signature)
{
  GprofRankedGroup *group = g_new (GprofRankedGroup, 1);

  *group = (GprofRankedGroup){
    gprof_ranking_keep (self, signature), "", "", "", "", "", "", .versions = slices_new (), slices_new ()
  };
  g_ptr_array_add (self->groups, group);
  return group;
}

static int
compare_versions (gconstpointer a, gconstpointer b)
{
  const GprofSlice *first = a, *second = b;
  gboolean is_build = g_str_has_prefix (first->value, GPROF_BUILD_PREFIX);

  return GPROF_COMPARE (*first->value != '\0', *second->value != '\0')
             ?: GPROF_COMPARE (g_str_has_prefix (second->value, GPROF_BUILD_PREFIX), is_build)
             ?: (is_build ? GPROF_COMPARE (first->first_seen, second->first_seen) : 0)
             ?: strverscmp (first->value, second->value);
}

static int
compare_values (gconstpointer a, gconstpointer b)
{
  const GprofSlice *first = a, *second = b;

  return GPROF_COMPARE (second->tally.total, first->tally.total) ?: strcmp (first->value, second->value);
}

static int
compare_groups (gconstpointer a, gconstpointer b)
{
  const GprofRankedGroup *first = *(GprofRankedGroup *const *) a, *second = *(GprofRankedGroup *const *) b;

  return GPROF_COMPARE (second->tally.total, first->tally.total)
             ?: strcmp (first->signature, second->signature);
}

static GHashTable *
sort_and_index (GArray *slices, GCompareFunc compare)
{
  GHashTable *by_value = g_hash_table_new (g_str_hash, g_str_equal);

  g_array_sort (slices, compare);
  for (guint i = 0; i < slices->len; i++)
    g_hash_table_insert (by_value, (gpointer) g_array_index (slices, GprofSlice, i).value,
                         &g_array_index (slices, GprofSlice, i));
  return by_value;
}

static void
finish_slices (GArray *slices, GHashTable *wholes, GCompareFunc compare)
{
  for (guint i = 0; i < slices->len; i++)
    {
      GprofSlice *slice = &g_array_index (slices, GprofSlice, i);
      const GprofSlice *whole = g_hash_table_lookup (wholes, slice->value);

      slice->recorded = whole != NULL ? whole->recorded : 0;
      slice->first_seen = whole != NULL ? whole->first_seen : 0;
    }
  g_array_sort (slices, compare);
}

static const char *
get_value_from_end (GArray *slices, guint distance)
{
  return distance < slices->len ? g_array_index (slices, GprofSlice, slices->len - 1 - distance).value : "";
}

static GprofTrend
find_trend (GArray *seen_in, GArray *versions)
{
  const char *last_seen = get_value_from_end (seen_in, 0);

  if (*get_value_from_end (versions, 1) == '\0' || *last_seen == '\0')
    return GPROF_TREND_NONE;
  if (!g_str_equal (last_seen, get_value_from_end (versions, 0)))
    return GPROF_TREND_GONE;
  return seen_in->len == 1 ? GPROF_TREND_NEW : GPROF_TREND_NONE;
}

void
gprof_ranking_finish (GprofRanking *self)
{
  g_autoptr (GHashTable) versions = sort_and_index (self->versions, compare_versions);
  g_autoptr (GHashTable) values = sort_and_index (self->split, compare_values);

  self->recorded = 0;
  for (guint i = 0; i < self->versions->len; i++)
    if (__builtin_add_overflow (self->recorded, g_array_index (self->versions, GprofSlice, i).recorded,
                                &self->recorded))
      self->recorded = G_MAXINT64;
  g_ptr_array_sort (self->groups, compare_groups);
  for (guint i = 0; i < self->groups->len; i++)
    {
      GprofRankedGroup *group = g_ptr_array_index (self->groups, i);

      finish_slices (group->versions, versions, compare_versions);
      finish_slices (group->split, values, compare_values);
      group->trend = find_trend (group->versions, self->versions);
    }
}

double
gprof_tally_get_rate (const GprofTally *self, gint64 recorded)
{
  return recorded > 0 ? self->n_timed * 3600e9 / recorded : NAN;
}

const char *
gprof_trend_get_id (GprofTrend trend)
{
  return trend == GPROF_TREND_NEW ? "new" : trend == GPROF_TREND_GONE ? "gone" : NULL;
}

char *
gprof_split_stack_line (char *line)
{
  char *tab = strchrnul (line, '\t');

  if (*tab != '\0')
    *tab++ = '\0';
  return tab;
}
