/* Counts each stall of many files once, and sums them up by group, version and key. */

#include "gprof-tally-private.h"

#include "gather/report/gprof-analysis-private.h"

/* The copy that counts, which the other copies follow. */
typedef struct
{
  const GprofStallCopy *copy;
  guint n_copies;
  /* What the stalls are being divided by. */
  const char *label;
} Stall;

#define VERSION offsetof (GprofTriageFile, version)
#define VALUE offsetof (GprofTriageFile, value)

static gint64
add_time (gint64 first, gint64 second)
{
  return first > G_MAXINT64 - second ? G_MAXINT64 : first + second;
}

static int
compare_copies (gconstpointer a, gconstpointer b)
{
  const GprofStallCopy *first = a, *second = b;

  return GPROF_COMPARE (first->facts.id, second->facts.id)
             ?: GPROF_COMPARE (second->facts.is_finished, first->facts.is_finished)
             ?: GPROF_COMPARE (second->facts.length, first->facts.length)
             ?: GPROF_COMPARE (second->facts.covered, first->facts.covered)
             ?: strcmp (second->signature, first->signature)
             ?: strcmp (second->file->installation, first->file->installation)
             ?: strcmp (second->file->version, first->file->version)
             ?: strcmp (second->file->value, first->file->value)
             ?: GPROF_COMPARE (second->file->id, first->file->id) ?: strcmp (first->file->path, second->file->path);
}

static GArray *
unite_copies (GArray *copies)
{
  GArray *stalls = g_array_new (FALSE, FALSE, sizeof (Stall));

  g_array_sort (copies, compare_copies);
  for (guint i = 0; i < copies->len; i++)
    {
      const GprofStallCopy *copy = &g_array_index (copies, GprofStallCopy, i);

      if (i > 0 && copy->facts.id == copy[-1].facts.id)
        g_array_index (stalls, Stall, stalls->len - 1).n_copies++;
      else
        g_array_append_vals (stalls, &(Stall){ copy, 1 }, 1);
    }
  return stalls;
}

static int
compare_stalls (gconstpointer a, gconstpointer b)
{
  const Stall *first = a, *second = b;

  return GPROF_COMPARE ((gsize) first->label, (gsize) second->label)
             ?: GPROF_COMPARE (first->copy->facts.length, second->copy->facts.length)
             ?: GPROF_COMPARE (first->copy->facts.id, second->copy->facts.id);
}

static void
sort_stalls (Stall *stalls, guint length)
{
  if (length > 0)
    qsort (stalls, length, sizeof *stalls, compare_stalls);
}

static guint
count_alike (const Stall *stalls, guint length)
{
  guint count = 1;

  while (count < length && stalls[count].label == stalls->label)
    count++;
  return count;
}

/* STALLS are sorted by length. */
static GprofTally
sum_up (const Stall *stalls, guint length)
{
  g_autoptr (GHashTable) files = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) installations = g_hash_table_new (NULL, NULL);
  GprofTally tally = { length };

  for (guint i = 0; i < length; i++)
    {
      const GprofStallCopy *copy = stalls[i].copy;
      gboolean is_timed = FALSE;

      for (guint j = 0; j < stalls[i].n_copies; j++)
        {
          tally.n_files += g_hash_table_add (files, (gpointer) &copy[j].file->id);
          is_timed |= copy[j].file->recorded > 0;
        }
      if (*copy->file->installation != '\0')
        tally.n_installations += g_hash_table_add (installations, (gpointer) copy->file->installation);
      tally.n_timed += is_timed;
      tally.n_unfinished += !copy->facts.is_finished;
      tally.total = add_time (tally.total, copy->facts.length);
      tally.worst = copy->facts.length;
      if (i == (length - 1) / 2)
        tally.p50 = copy->facts.length;
    }
  return tally;
}

/* Divides STALLS by the text at OFFSET in their files. */
static void
add_slices (GArray *slices, Stall *stalls, guint length, gsize offset)
{
  for (guint i = 0; i < length; i++)
    stalls[i].label = G_STRUCT_MEMBER (const char *, stalls[i].copy->file, offset);
  sort_stalls (stalls, length);
  for (guint first = 0, count; first < length; first += count)
    {
      count = count_alike (stalls + first, length - first);
      g_array_append_vals (slices, &(GprofSlice){ stalls[first].label, sum_up (stalls + first, count) }, 1);
    }
}

static int
compare_files (gconstpointer a, gconstpointer b, gpointer offset)
{
  const GprofTriageFile *first = *(GprofTriageFile *const *) a, *second = *(GprofTriageFile *const *) b;

  return GPROF_COMPARE (G_STRUCT_MEMBER (gsize, first, GPOINTER_TO_SIZE (offset)),
                        G_STRUCT_MEMBER (gsize, second, GPOINTER_TO_SIZE (offset)))
             ?: GPROF_COMPARE (second->recorded, first->recorded);
}

/* Files without a stall count too. Of FILES with one id, the first has the recorded time. */
static void
count_files (GprofSlice *slice, GprofTriageFile *const *files, guint length)
{
  g_autoptr (GHashTable) ids = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) installations = g_hash_table_new (NULL, NULL);

  slice->first_seen = G_MAXINT64;
  for (guint i = 0; i < length; i++)
    {
      if (g_hash_table_add (ids, &files[i]->id))
        slice->recorded = add_time (slice->recorded, files[i]->recorded);
      if (*files[i]->installation != '\0')
        g_hash_table_add (installations, (gpointer) files[i]->installation);
      slice->first_seen = MIN (slice->first_seen, files[i]->date);
    }
  slice->tally.n_files = g_hash_table_size (ids);
  slice->tally.n_installations = g_hash_table_size (installations);
}

static void
add_whole_slices (GArray *slices, GArray *stalls, GPtrArray *files, gsize offset)
{
  g_autoptr (GArray) stalled = g_array_new (FALSE, FALSE, sizeof (GprofSlice));

  /* Both are then in the order of their values' addresses. */
  add_slices (stalled, (Stall *) stalls->data, stalls->len, offset);
  g_ptr_array_sort_with_data (files, compare_files, GSIZE_TO_POINTER (offset));
  for (guint first = 0, end = 0, next = 0; first < files->len; first = end)
    {
      GprofSlice slice = { G_STRUCT_MEMBER (const char *, files->pdata[first], offset) };

      while (end < files->len && G_STRUCT_MEMBER (const char *, files->pdata[end], offset) == slice.value)
        end++;
      if (next < stalled->len && g_array_index (stalled, GprofSlice, next).value == slice.value)
        slice = g_array_index (stalled, GprofSlice, next++);
      count_files (&slice, (GprofTriageFile **) files->pdata + first, end - first);
      g_array_append_val (slices, slice);
    }
}

GPtrArray *
gprof_tally_stalls (GprofRanking *ranking, GPtrArray *files, GArray *copies)
{
  g_autoptr (GArray) stalls = unite_copies (copies);
  Stall *all = (Stall *) stalls->data;
  GPtrArray *worst = g_ptr_array_new ();

  sort_stalls (all, stalls->len);
  GprofSlice whole = { .tally = sum_up (all, stalls->len) };
  count_files (&whole, (GprofTriageFile **) files->pdata, files->len);
  ranking->tally = whole.tally;
  add_whole_slices (ranking->versions, stalls, files, VERSION);
  if (ranking->key != NULL)
    add_whole_slices (ranking->split, stalls, files, VALUE);

  for (guint i = 0; i < stalls->len; i++)
    all[i].label = all[i].copy->signature;
  sort_stalls (all, stalls->len);
  for (guint first = 0, count; first < stalls->len; first += count)
    {
      GprofRankedGroup *group = gprof_ranking_add_group (ranking, all[first].label);

      count = count_alike (all + first, stalls->len - first);
      group->tally = sum_up (all + first, count);
      g_ptr_array_add (worst, (gpointer) all[first + count - 1].copy);
      add_slices (group->versions, all + first, count, VERSION);
      if (ranking->key != NULL)
        add_slices (group->split, all + first, count, VALUE);
    }
  return worst;
}
