/* The rules of gprof-ranking-private.h in SQL, for ClickHouse 18.16. Nothing but numbers and hexadecimal
 * digits is ever put into a query. */

#include "gprof-query-private.h"

#include <glib/gi18n-lib.h>

/* What a row of an answer sums up. Those from LEVEL_GROUP on are the same three, within one group. */
enum
{
  LEVEL_ALL,
  LEVEL_VERSION,
  LEVEL_VALUE,
  LEVEL_GROUP,
};

/* The copies of each stall, of which the greatest `copy` counts. max() is several times as fast on a string
 * as on a tuple, so that is two numbers of 8 bytes, high byte first, and then texts with NULs between. A
 * number's top bit keeps its zeros from being trimmed, and the first one's next bit says that the stall is
 * finished. */
#define COPIES_SQL                                                                                           \
  "SELECT stall, file, recorded > 0 AS is_timed, concat("                                                    \
  "  reverse(reinterpretAsString(bitOr(toUInt64(length), bitShiftLeft(toUInt64(2 + finished), 62)))),"       \
  "  reverse(reinterpretAsString(bitOr(toUInt64(covered), 0x8000000000000000))),"                            \
  "  signature, '\\0', installation, '\\0', version, '\\0', %s) AS copy "                                    \
  "FROM " GPROF_FLEET_TABLE " WHERE signature != ''"

/* From the inside: the copy of each stall that counts, the figures of the finest slices, and those of each
 * level. quantileExact() takes the upper of two middle values, and a hair less than a half the lower. */
#define STALLS_SQL                                                                                           \
  "SELECT level, if(level >= 3, group_name, '') AS in_group,"                                                \
  "  multiIf(level %% 3 = 1, version_name, level %% 3 = 2, value, '') AS slice,"                             \
  "  sum(n), sum(n_unfinished), sum(n_timed), uniqExactArrayMergeIf(files, level >= 3),"                     \
  "  uniqExactIfMergeIf(installations, level >= 3), sum(total), quantileExactMerge(0.4999999999)(lengths),"  \
  "  max(worst).1, max(worst).2 "                                                                            \
  "FROM ("                                                                                                   \
  "  SELECT texts[1] AS group_name, texts[3] AS version_name, texts[4] AS value, count() AS n,"              \
  "    countIf(rank < 0xc000000000000000) AS n_unfinished, sum(timed) AS n_timed,"                           \
  "    uniqExactArrayState(holders) AS files, uniqExactIfState(texts[2], texts[2] != '') AS installations,"  \
  "    sum(bitAnd(rank, 0x3fffffffffffffff) AS time) AS total,"                                              \
  "    quantileExactState(0.4999999999)(time) AS lengths, max((time, stall)) AS worst"                       \
  "  FROM ("                                                                                                 \
  "    SELECT stall, reinterpretAsUInt64(reverse(substring(max(copy), 1, 8))) AS rank,"                      \
  "      splitByChar('\\0', substring(max(copy), 17)) AS texts, max(is_timed) AS timed,"                     \
  "      groupArray(file) AS holders"                                                                        \
  "    FROM (" COPIES_SQL ") GROUP BY stall)"                                                                \
  "  GROUP BY group_name, version_name, value) "                                                             \
  "ARRAY JOIN %s AS level GROUP BY level, in_group, slice FORMAT TabSeparated"

#define FILES_SQL                                                                                            \
  "SELECT level, slice, count(), uniqExactIf(owner, owner != ''), sum(time), min(first_date) "               \
  "FROM ("                                                                                                   \
  "  SELECT level, multiIf(level = 1, version, level = 2, value, '') AS slice, max(installation) AS owner,"  \
  "    max(recorded) AS time, min(date) AS first_date"                                                       \
  "  FROM (SELECT DISTINCT file, version, %s AS value, installation, recorded, date FROM " GPROF_FLEET_TABLE \
  ")"                                                                                                        \
  "  ARRAY JOIN %s AS level GROUP BY level, slice, file) "                                                   \
  "GROUP BY level, slice FORMAT TabSeparated"

#define WORST_SQL                                                                                            \
  "SELECT signature, name, start, callback, source, cause, explanation, stack, stall "                       \
  "FROM " GPROF_FLEET_TABLE " PREWHERE stall IN (%s) "                                                       \
  "ORDER BY (finished, length, covered, installation, version, %s, file) DESC, name "                        \
  "LIMIT 1 BY stall, signature FORMAT TabSeparated"
/* A query may have 256 KiB. */
#define WORST_PER_QUERY 5000

typedef struct
{
  GprofRankedGroup *group;
  guint64 stall;
} Worst;

typedef struct
{
  GprofServer *server;
  GprofRanking *ranking;
  /* From a signature to its Worst. */
  GHashTable *groups;
  /* For the ranking's versions and its values: from one to its index. */
  GHashTable *slices[2];
} Query;

typedef void (*RowFunc) (Query *self, char **cells);

static gint64
to_signed (const char *cell)
{
  return g_ascii_strtoll (cell, NULL, 10);
}

static guint64
to_unsigned (const char *cell)
{
  return g_ascii_strtoull (cell, NULL, 10);
}

static const char *
to_text (Query *self, const char *cell)
{
  g_autofree char *text = g_strcompress (cell);

  return gprof_ranking_keep (self->ranking, text);
}

static gboolean
ask (Query *self, const char *sql, guint n_columns, RowFunc take, GError **error)
{
  g_autofree char *answer = gprof_server_query (self->server, sql, error);
  char *rest = answer;

  while (rest != NULL && *rest != '\0')
    {
      g_auto (GStrv) cells = g_strsplit (strsep (&rest, "\n"), "\t", -1);

      if (rest == NULL || g_strv_length (cells) != n_columns)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED,
                               _ ("The server does not answer as ClickHouse does"));
          return FALSE;
        }
      take (self, cells);
    }
  return answer != NULL;
}

static GprofSlice *
add_slice (GArray *slices, const char *value)
{
  g_array_append_vals (slices, &(GprofSlice){ value }, 1);
  return &g_array_index (slices, GprofSlice, slices->len - 1);
}

static GprofSlice *
find_slice (Query *self, gboolean is_version, const char *cell)
{
  GArray *slices = is_version ? self->ranking->versions : self->ranking->split;
  const char *value = to_text (self, cell);
  gpointer index;

  if (g_hash_table_lookup_extended (self->slices[is_version], value, NULL, &index))
    return &g_array_index (slices, GprofSlice, GPOINTER_TO_UINT (index));
  g_hash_table_insert (self->slices[is_version], (gpointer) value, GUINT_TO_POINTER (slices->len));
  return add_slice (slices, value);
}

static Worst *
find_group (Query *self, const char *cell)
{
  const char *signature = to_text (self, cell);
  Worst *worst = g_hash_table_lookup (self->groups, signature);

  if (worst == NULL)
    {
      worst = g_new0 (Worst, 1);
      worst->group = gprof_ranking_add_group (self->ranking, signature);
      g_hash_table_insert (self->groups, (gpointer) signature, worst);
    }
  return worst;
}

static void
take_stalls (Query *self, char **cells)
{
  guint64 level = to_unsigned (cells[0]);
  Worst *worst = level >= LEVEL_GROUP ? find_group (self, cells[1]) : NULL;
  gboolean is_version = level % LEVEL_GROUP == LEVEL_VERSION;
  GprofTally tally = { to_unsigned (cells[3]), to_unsigned (cells[4]), to_unsigned (cells[5]),
                       to_unsigned (cells[6]), to_unsigned (cells[7]), to_signed (cells[8]),
                       to_signed (cells[9]),   to_signed (cells[10]) };

  if (level == LEVEL_ALL)
    self->ranking->tally = tally;
  else if (worst == NULL)
    find_slice (self, is_version, cells[2])->tally = tally;
  else if (level > LEVEL_GROUP)
    add_slice (is_version ? worst->group->versions : worst->group->split, to_text (self, cells[2]))->tally =
        tally;
  else
    {
      worst->group->tally = tally;
      worst->stall = to_unsigned (cells[11]);
    }
}

static void
take_files (Query *self, char **cells)
{
  guint64 level = to_unsigned (cells[0]);
  GprofSlice *slice = level != LEVEL_ALL ? find_slice (self, level == LEVEL_VERSION, cells[1]) : NULL;
  GprofTally *tally = slice != NULL ? &slice->tally : &self->ranking->tally;

  tally->n_files = to_unsigned (cells[2]);
  tally->n_installations = to_unsigned (cells[3]);
  if (slice != NULL)
    {
      slice->recorded = to_signed (cells[4]);
      slice->first_seen = to_signed (cells[5]);
    }
}

static void
take_worst (Query *self, char **cells)
{
  const Worst *worst = g_hash_table_lookup (self->groups, to_text (self, cells[0]));

  if (worst == NULL || worst->stall != to_unsigned (cells[8]))
    return;
  worst->group->best_file = to_text (self, cells[1]);
  worst->group->best_start = to_signed (cells[2]);
  worst->group->callback = to_text (self, cells[3]);
  worst->group->source = to_text (self, cells[4]);
  worst->group->cause = to_text (self, cells[5]);
  worst->group->explanation = to_text (self, cells[6]);
  worst->group->stack = to_text (self, cells[7]);
}

/* The long texts are fetched only for the stalls that are shown. */
static gboolean
explain_groups (Query *self, const char *value, GError **error)
{
  GPtrArray *groups = self->ranking->groups;

  for (guint first = 0; first < groups->len; first += WORST_PER_QUERY)
    {
      g_autoptr (GString) ids = g_string_new (NULL);

      for (guint i = first; i < MIN (first + WORST_PER_QUERY, groups->len); i++)
        {
          const GprofRankedGroup *group = groups->pdata[i];
          const Worst *worst = g_hash_table_lookup (self->groups, group->signature);

          g_string_append_printf (ids, "%s%" G_GUINT64_FORMAT, i > first ? "," : "", worst->stall);
        }

      g_autofree char *sql = g_strdup_printf (WORST_SQL, ids->str, value);
      if (!ask (self, sql, 9, take_worst, error))
        return FALSE;
    }
  return TRUE;
}

/* An expression for a row's value of KEY. This ClickHouse has no parameters. */
static char *
select_value (const char *key)
{
  if (key == NULL)
    return g_strdup ("materialize('')");

  GString *sql = g_string_new ("metadata_values[indexOf(metadata_keys, unhex('");
  for (; *key != '\0'; key++)
    g_string_append_printf (sql, "%02X", (guchar) *key);
  return g_string_free (g_string_append (sql, "'))]"), FALSE);
}

GprofRanking *
gprof_query_ranking (GprofServer *server, const char *key, GError **error)
{
  g_autoptr (GprofRanking) ranking = gprof_ranking_new (key);
  g_autoptr (GHashTable) groups = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr (GHashTable) values = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) versions = g_hash_table_new (g_str_hash, g_str_equal);
  Query self = { server, ranking, groups, { values, versions } };
  g_autofree char *value = select_value (ranking->key);
  g_autofree char *stalls = g_strdup_printf (STALLS_SQL, value, key != NULL ? "range(6)" : "[0, 1, 3, 4]");
  g_autofree char *files = g_strdup_printf (FILES_SQL, value, key != NULL ? "range(3)" : "range(2)");

  /* In this order, a stall that arrives meanwhile cannot be counted without its file. */
  if (!ask (&self, stalls, 12, take_stalls, error) || !ask (&self, files, 6, take_files, error) ||
      !explain_groups (&self, value, error))
    return NULL;
  return g_steal_pointer (&ranking);
}
