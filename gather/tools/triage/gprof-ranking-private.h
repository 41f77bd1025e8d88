#pragma once

#include "gather/report/gprof-report-private.h"

/* The stall groups of many files, as plain data. Files or a server's answer fill it, gprof_ranking_finish()
 * orders and marks it, and the writers print it. Times are nanoseconds. Strings are UTF-8, never NULL, and
 * come from gprof_ranking_keep().
 *
 * Whoever fills it follows these rules, in the terms of exporters/common/gprof-stall-facts.h:
 *
 * - Files with one id are one file, with the greatest of their recorded times.
 * - Stalls with one id are copies of one stall. The copy that counts has the greatest
 *   (is_finished, length, covered, signature, installation, version, value of the key, file's id), in that
 *   order and text bytewise. It gives the stall its length, group, version, installation and value of the
 * key.
 * - A stall is timed if any of its copies is in a file with a recorded time.
 * - A group's worst stall has the greatest (length, id). It gives the group its callback, source, cause,
 *   explanation, stack and best file, which of equal files is the one with the least name. */

/* The figures of some stalls. */
typedef struct
{
  guint64 n_stalls;
  /* Those that never ended, each with its length so far. */
  guint64 n_unfinished;
  /* Only these enter a rate. */
  guint64 n_timed;
  /* Distinct files that hold any copy of them. Outside a group, also the files without a stall. */
  guint64 n_files;
  /* Distinct installations, without the empty one. Outside a group, those of all the files. */
  guint64 n_installations;
  gint64 total;
  /* By nearest rank: of the sorted lengths, number (n_stalls + 1) / 2, rounded down and counted from 1. */
  gint64 p50;
  gint64 worst;
} GprofTally;

/* The stalls of one version, or of one value of the key. */
typedef struct
{
  /* Empty for the files that have none. */
  const char *value;
  GprofTally tally;
  /* The sum of the recorded times of all distinct files with this value, and the least of their dates. Fill
   * them in the ranking's own slices: finishing copies them to the groups'. */
  gint64 recorded;
  gint64 first_seen;
} GprofSlice;

/* Versions are in this order: the empty one, builds by first_seen, and then named ones by strverscmp(). With
 * fewer than two that are not empty, nothing is marked. */
typedef enum
{
  GPROF_TREND_NONE,
  /* Seen in the last version and in no other, not even the empty one. */
  GPROF_TREND_NEW,
  /* Seen in an earlier version that is not empty, and not in the last. */
  GPROF_TREND_GONE,
} GprofTrend;

typedef struct
{
  const char *signature;
  const char *callback;
  const char *source;
  const char *cause;
  /* Of gprof_stall_facts_explain(). The stack has a line for each frame, innermost first. */
  const char *explanation;
  const char *stack;
  const char *best_file;
  /* When the worst stall begins, on that file's time line. */
  gint64 best_start;
  GprofTally tally;
  /* GprofSlice, in any order, for each version and each value of the key that has a stall of this group. */
  GArray *versions;
  GArray *split;
  /* Set by finishing. */
  GprofTrend trend;
} GprofRankedGroup;

typedef struct
{
  const char *file;
  const char *reason;
} GprofSkippedFile;

typedef struct
{
  /* The metadata key of --by, or NULL. */
  const char *key;
  GprofTally tally;
  /* The sum of the versions', set by finishing. */
  gint64 recorded;
  /* GprofSlice, in any order, for each version and each value of the key that any file has. */
  GArray *versions;
  GArray *split;
  /* GprofRankedGroup. */
  GPtrArray *groups;
  /* GprofSkippedFile. */
  GArray *skipped;
  GStringChunk *strings;
} GprofRanking;

GprofRanking *gprof_ranking_new (const char *key);
void gprof_ranking_free (GprofRanking *self);
/* A valid copy of TEXT that lasts as long as SELF. */
const char *gprof_ranking_keep (GprofRanking *self, const char *text);
/* The new group's other strings are empty. */
GprofRankedGroup *gprof_ranking_add_group (GprofRanking *self, const char *signature);
/* Sorts groups and values by total, longest first, and versions from old to new. Marks what is new or gone.
 */
void gprof_ranking_finish (GprofRanking *self);

/* Stalls an hour, or NAN without a recorded time. */
double gprof_tally_get_rate (const GprofTally *self, gint64 recorded);
/* “new”, “gone” or NULL. */
const char *gprof_trend_get_id (GprofTrend trend);

/* Ends LINE, one of a stack's, after the name. Returns the place. */
char *gprof_split_stack_line (char *line);

/* The writers, for a finished ranking. */
char *gprof_ranking_text (const GprofRanking *self, const GprofLayout *layout);
char *gprof_ranking_json (const GprofRanking *self);
char *gprof_ranking_html (const GprofRanking *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofRanking, gprof_ranking_free)
