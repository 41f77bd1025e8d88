/* Reads many files, a few at a time, and keeps of each only what a ranking needs. */

#include "gprof-triage-private.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <stdint.h>
#include <sys/stat.h>

#include "gather/symbols/gprof-symbol-cache-private.h"
#include "gprof-find-files-private.h"
#include "gprof-tally-private.h"

/* Each holds a whole profile. */
#define MAX_THREADS 4

typedef struct
{
  GprofRanking *ranking;
  /* Its cache is NULL to keep the names as they are. */
  GprofSymbolOptions symbols;
  /* Passes warnings on, but no one file's progress. */
  GprofMonitor warner;
  GPtrArray *paths;
  GPtrArray *files;
  GArray *copies;
  const GprofMonitor *monitor;
  /* For the ranking, the two lists and the monitor, while the threads run. */
  GMutex lock;
} Triage;

static void
skip (gpointer data, const char *path, const char *reason)
{
  Triage *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GprofSkippedFile file = { gprof_ranking_keep (self->ranking, path),
                            gprof_ranking_keep (self->ranking, reason) };

  g_array_append_val (self->ranking->skipped, file);
}

static int
compare_skipped (gconstpointer a, gconstpointer b)
{
  return strcmp (((const GprofSkippedFile *) a)->file, ((const GprofSkippedFile *) b)->file);
}

static GprofProfile *
load (Triage *self, const char *path)
{
  g_autoptr (GError) error = NULL;
  GprofProfile *profile = gprof_read_found_file (path, &error);

  if (profile != NULL && self->symbols.cache != NULL)
    {
      g_autoptr (GprofProfile) unnamed = profile;

      profile = gprof_symbolicate (unnamed, &self->symbols, &self->warner, &error);
    }
  if (profile == NULL)
    skip (self, path, error->message);
  return profile;
}

static void
add_file (gpointer path, gpointer data)
{
  Triage *self = data;
  g_autoptr (GprofProfile) profile = load (self, path);

  if (profile == NULL)
    return;

  GprofRanking *ranking = self->ranking;
  g_autoptr (GprofReport) report = gprof_report_new (profile);
  GprofFileFacts facts = gprof_file_facts_get (profile);
  const char *value = ranking->key != NULL ? gprof_profile_lookup_metadata (profile, 0, ranking->key) : NULL;
  GprofTriageFile *file = g_new (GprofTriageFile, 1);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  gprof_monitor_progress (self->monitor, "decode", (double) self->files->len / self->paths->len);
  *file = (GprofTriageFile){ path,
                             facts.id,
                             gprof_ranking_keep (ranking, facts.version),
                             gprof_ranking_keep (ranking, value ?: ""),
                             gprof_ranking_keep (ranking, facts.installation),
                             facts.recorded,
                             facts.date };
  g_free (facts.version);
  g_ptr_array_add (self->files, file);
  for (guint32 i = 0; i < gprof_report_get_n_groups (report); i++)
    {
      const GprofStallGroup *group = gprof_report_get_group (report, i);
      GprofStallCopy copy = { .signature = gprof_ranking_keep (ranking, group->signature), file };

      for (guint32 j = 0; j < group->count; j++)
        {
          copy.facts = gprof_stall_facts_get (profile, gprof_report_get_stall (report, i, j));
          g_array_append_val (self->copies, copy);
        }
    }
}

/* The order in which they finish changes no figure. Symbolicating is for one thread. */
static void
add_files (Triage *self)
{
  guint n_threads = self->symbols.cache != NULL ? 1 : MIN (g_get_num_processors (), MAX_THREADS);
  GThreadPool *pool = g_thread_pool_new (add_file, self, n_threads, FALSE, NULL);

  for (guint i = 0; i < self->paths->len; i++)
    g_thread_pool_push (pool, self->paths->pdata[i], NULL);
  g_thread_pool_free (pool, FALSE, TRUE);
}

static void
describe_group (GprofRanking *ranking, GprofRankedGroup *group, GprofReport *report, const GprofStall *stall)
{
  g_autofree char *stack = NULL;
  g_autofree char *explanation = gprof_stall_facts_explain (report, stall, &stack);

  group->callback = gprof_ranking_keep (ranking, stall->callback);
  group->source = gprof_ranking_keep (ranking, stall->source);
  group->explanation = gprof_ranking_keep (ranking, explanation);
  group->stack = gprof_ranking_keep (ranking, stack);
  group->best_start = stall->marker->start;
}

/* GROUPS leads from a stall's id to the group of which it is the worst. */
static void
explain_from_file (Triage *self, const char *path, GHashTable *groups)
{
  g_autoptr (GprofProfile) profile = load (self, path);
  g_autoptr (GprofReport) report = profile != NULL ? gprof_report_new (profile) : NULL;

  for (guint32 i = 0; report != NULL && i < gprof_report_get_n_groups (report); i++)
    for (guint32 j = 0; j < gprof_report_get_group (report, i)->count; j++)
      {
        const GprofStall *stall = gprof_report_get_stall (report, i, j);
        guint64 id = gprof_stall_facts_get (profile, stall).id;
        GprofRankedGroup *group = g_hash_table_lookup (groups, &id);

        if (group == NULL)
          continue;
        group->cause = gprof_ranking_keep (self->ranking, gprof_report_get_group (report, i)->cause);
        describe_group (self->ranking, group, report, stall);
      }
}

/* Which stalls are the worst is known only at the end, so their files are read again, each once. */
static void
explain_groups (Triage *self, GPtrArray *worst)
{
  g_autoptr (GHashTable) by_path =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_hash_table_unref);
  GHashTableIter iter;

  for (guint i = 0; i < worst->len; i++)
    {
      GprofStallCopy *copy = worst->pdata[i];
      GprofRankedGroup *group = self->ranking->groups->pdata[i];
      gpointer path = (gpointer) copy->file->path;

      group->best_file = gprof_ranking_keep (self->ranking, path);
      if (!g_hash_table_contains (by_path, path))
        g_hash_table_insert (by_path, path, g_hash_table_new (g_int64_hash, g_int64_equal));
      g_hash_table_insert (g_hash_table_lookup (by_path, path), &copy->facts.id, group);
    }
  g_hash_table_iter_init (&iter, by_path);
  for (gpointer path, groups; g_hash_table_iter_next (&iter, &path, &groups);)
    explain_from_file (self, path, groups);
}

/* A library's symbols are read once, so all of its addresses must be known by then. */
static void
announce_addresses (Triage *self)
{
  for (guint i = 0; i < self->paths->len; i++)
    {
      g_autoptr (GprofProfile) profile = gprof_read_found_file (self->paths->pdata[i], NULL);

      gprof_monitor_progress (self->monitor, "symbolicate", (double) i / self->paths->len);
      if (profile != NULL)
        gprof_symbol_cache_announce (self->symbols.cache, profile);
    }
}

GprofRanking *
gprof_triage (char **paths, const char *key, const GprofSymbolOptions *symbols, const GprofMonitor *monitor)
{
  g_autoptr (GprofSymbolCache) cache = symbols != NULL ? gprof_symbol_cache_new () : NULL;
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) copies = g_array_new (FALSE, FALSE, sizeof (GprofStallCopy));
  Triage self = { gprof_ranking_new (key),
                  symbols != NULL ? *symbols : (GprofSymbolOptions){ 0 },
                  { .warn = monitor->warn, .data = monitor->data },
                  .files = files,
                  copies,
                  monitor };

  g_mutex_init (&self.lock);
  self.symbols.cache = cache;
  g_autoptr (GPtrArray) found = gprof_find_files (paths, skip, &self);
  self.paths = found;
  if (cache != NULL)
    announce_addresses (&self);
  add_files (&self);

  g_autoptr (GPtrArray) worst = gprof_tally_stalls (self.ranking, files, copies);
  explain_groups (&self, worst);
  g_array_sort (self.ranking->skipped, compare_skipped);
  g_mutex_clear (&self.lock);
  return self.ranking;
}
