/* Puts several profiles on one time line. */

#include "gprof-combine-private.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-copy-private.h"
#include "gather/profile/gprof-spans-private.h"
#include "gprof-combine-notes-private.h"
#include "gprof-error.h"
#include "gprof-union-private.h"

#define MAX_DAYS_APART 365
#define DAY (G_TIME_SPAN_DAY * 1000)

/* A process, thread or series of the result, with what the inputs so far hold of it. */
typedef struct
{
  guint32 index;
  /* On the first item of an identity: the latest input to have it, and how many times it has so far. */
  const GprofCombineInput *last_input;
  guint n_claimed;
  union
  {
    GprofProcess process;
    GprofThread thread;
    GprofSeries series;
  };
  GArray *rows; /* the spans of its captures, its samples, or its readings */
  GArray *markers;
  /* Of a process: its latest heap, which is all that is live of the earlier ones too. */
  const GprofCombineInput *heap_input;
  guint32 heap;
  gint64 heap_end;
} Item;

typedef struct
{
  GPtrArray *items;
  GHashTable *by_identity; /* to arrays of items */
} Items;

typedef struct
{
  GprofBuilder *builder;
  GprofCombineInput *inputs;
  guint n_inputs;
  GprofProfileInfo info;
  guint n_clocks;
  Items processes;
  Items threads;
  Items series;
} Combiner;

static void
item_free (gpointer data)
{
  Item *item = data;

  g_array_unref (item->rows);
  g_array_unref (item->markers);
  g_free (item);
}

static Items
items_new (void)
{
  return (
      Items){ g_ptr_array_new_with_free_func (item_free),
              g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref) };
}

static void
items_clear (Items *self)
{
  g_ptr_array_unref (self->items);
  g_hash_table_unref (self->by_identity);
}

/* Returns the item that an earlier input has under IDENTITY, or else a new one. Items that one input holds
 * apart stay apart, and are matched in their order. An empty identity matches nothing. */
static Item *
claim (Items *self, const GprofCombineInput *input, const char *identity, gsize row_size, gboolean *is_new)
{
  GPtrArray *matches = *identity != '\0' ? g_hash_table_lookup (self->by_identity, identity) : NULL;

  if (matches == NULL)
    {
      matches = g_ptr_array_new ();
      g_hash_table_insert (self->by_identity, g_strdup (identity), matches);
    }

  Item *first = matches->len > 0 ? matches->pdata[0] : NULL;
  guint position = first != NULL && first->last_input == input ? first->n_claimed : 0;
  *is_new = first == NULL || position == matches->len;
  if (*is_new)
    {
      Item *item = g_new0 (Item, 1);

      item->index = self->items->len;
      item->rows = g_array_new (FALSE, FALSE, row_size);
      item->markers = g_array_new (FALSE, FALSE, sizeof (GprofUnionMarker));
      g_ptr_array_add (self->items, item);
      g_ptr_array_add (matches, item);
      first = first ?: item;
    }
  first->last_input = input;
  first->n_claimed = position + 1;
  return matches->pdata[position];
}

/* An earlier input with the same monotonic clock as PROFILE: it has the same name for it, or shares a
 * process. */
static const GprofCombineInput *
find_same_clock (GHashTable *by_name, GprofProfile *profile)
{
  const GprofCombineInput *found = g_hash_table_lookup (by_name, gprof_profile_get_info (profile)->clock_id);

  for (guint32 i = 0; found == NULL && i < gprof_profile_get_n_processes (profile); i++)
    found = g_hash_table_lookup (by_name, gprof_profile_get_process (profile, i)->id);
  return found;
}

/* Sets each input's offset from the first one's origin. The wall clock may have been stepped, so it is used
 * only between inputs that have no monotonic clock in common. */
static gboolean
align_inputs (Combiner *self, GError **error)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);

  for (GprofCombineInput *input = self->inputs; input < self->inputs + self->n_inputs; input++)
    {
      const GprofProfileInfo *info = gprof_profile_get_info (input->profile);
      const GprofCombineInput *peer = find_same_clock (by_name, input->profile);

      self->n_clocks += peer == NULL;
      input->offset = peer != NULL
                          ? peer->offset + info->origin_monotonic -
                                gprof_profile_get_info (peer->profile)->origin_monotonic
                          : info->origin_real - gprof_profile_get_info (self->inputs->profile)->origin_real;
      if (ABS (input->offset) > MAX_DAYS_APART * DAY)
        {
          g_set_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT,
                       _ ("The profiles were recorded more than %d days apart, and cannot share a time line"),
                       MAX_DAYS_APART);
          return FALSE;
        }

      g_hash_table_insert (by_name, (gpointer) info->clock_id, input);
      for (guint32 i = 0; i < gprof_profile_get_n_processes (input->profile); i++)
        g_hash_table_insert (by_name, (gpointer) gprof_profile_get_process (input->profile, i)->id, input);
      g_hash_table_remove (by_name, "");
    }
  return TRUE;
}

/* Makes the earliest origin the result's. */
static void
choose_time_line (Combiner *self)
{
  const GprofCombineInput *earliest = self->inputs;

  for (guint i = 1; i < self->n_inputs; i++)
    if (self->inputs[i].offset < earliest->offset)
      earliest = &self->inputs[i];

  gint64 shift = earliest->offset;
  self->info = *gprof_profile_get_info (earliest->profile);
  for (GprofCombineInput *input = self->inputs; input < self->inputs + self->n_inputs; input++)
    {
      const GprofProfileInfo *info = gprof_profile_get_info (input->profile);

      input->offset -= shift;
      self->info.interval = MIN (self->info.interval, info->interval);
      self->info.start = MIN (self->info.start, info->start + input->offset);
      self->info.end = MAX (self->info.end, info->end + input->offset);
    }
  if (self->n_clocks > 1)
    self->info.clock_id = "";
}

static void
add_process (Combiner *self, GprofCombineInput *input, guint32 index)
{
  GprofProcess process = *gprof_profile_get_process (input->profile, index);
  gboolean is_new;
  Item *item = claim (&self->processes, input, process.id, sizeof (GprofSpan), &is_new);
  GprofSpan span = { process.start += input->offset, process.end += input->offset };
  GprofSpan whole =
      is_new ? span : (GprofSpan){ MIN (span.start, item->process.start), MAX (span.end, item->process.end) };

  /* The later capture knows its last name, its totals and how it ended. */
  if (is_new || process.ending > item->process.ending ||
      (process.ending == item->process.ending && process.end > item->process.end))
    item->process = process;
  item->process.start = whole.start;
  item->process.end = whole.end;
  g_array_append_val (item->rows, span);
  input->processes[index] = item->index;
}

static void
add_samples (Item *item, const GprofCombineInput *input, GprofCopier *copier, const GprofSamples *samples)
{
  g_autoptr (GArray) rows = g_array_sized_new (FALSE, FALSE, sizeof (GprofSample), samples->length);

  for (guint32 i = 0; i < samples->length; i++)
    {
      GprofSample sample = gprof_samples_get (samples, i);

      sample.time += input->offset;
      sample.stack = gprof_copier_map_stack (copier, sample.stack);
      g_array_append_val (rows, sample);
    }
  gprof_unite_samples (item->rows, rows);
}

static void
add_markers (Item *item, const GprofCombineInput *input, GprofCopier *copier, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (input->profile, index);
  g_autoptr (GArray) rows = g_array_sized_new (FALSE, FALSE, sizeof (GprofUnionMarker), thread->n_markers);

  for (guint32 i = 0; i < thread->n_markers; i++)
    {
      GprofUnionMarker row = { *gprof_profile_get_marker (input->profile, index, i) };

      row.may_be_clipped =
          (row.marker.phase == GPROF_MARKER_INTERVAL || row.marker.phase == GPROF_MARKER_UNFINISHED) &&
          (row.marker.start == gprof_profile_get_info (input->profile)->start ||
           row.marker.start == gprof_profile_get_process (input->profile, thread->process)->start);
      row.marker.start += input->offset;
      row.marker.end += input->offset;
      row.marker.stack = gprof_copier_map_stack (copier, row.marker.stack);
      row.marker.schema = gprof_copier_map_schema (copier, row.marker.schema);
      g_array_append_val (rows, row);
    }
  gprof_unite_markers (item->markers, rows);
}

static void
add_thread (Combiner *self, const GprofCombineInput *input, GprofCopier *copier, guint32 index)
{
  GprofThread thread = *gprof_profile_get_thread (input->profile, index);
  gboolean is_new;

  thread.process = input->processes[thread.process];
  thread.start += input->offset;
  thread.end += input->offset;

  g_autofree char *identity =
      g_strdup_printf ("%u %d %" G_GINT64_FORMAT, thread.process, thread.tid, thread.start);
  Item *item = claim (&self->threads, input, identity, sizeof (GprofSample), &is_new);
  const char *unsampled = thread.unsampled ?: item->thread.unsampled;
  if (is_new || thread.has_ended > item->thread.has_ended ||
      (thread.has_ended == item->thread.has_ended && thread.end > item->thread.end))
    item->thread = thread;
  item->thread.unsampled = unsampled;
  add_samples (item, input, copier, thread.samples);
  add_markers (item, input, copier, index);
}

static void
add_series (Combiner *self, const GprofCombineInput *input, const GprofSeries *series)
{
  guint32 process = input->processes[series->process];
  g_autofree char *identity =
      g_strdup_printf ("%u %d %d %s", process, series->unit, series->is_history, series->name);
  g_autoptr (GArray) rows = g_array_sized_new (FALSE, FALSE, sizeof (GprofUnionReading), series->length);
  gboolean is_new;
  Item *item = claim (&self->series, input, identity, sizeof (GprofUnionReading), &is_new);

  item->series = *series;
  item->series.process = process;
  for (guint32 i = 0; i < series->length; i++)
    g_array_append_vals (rows, &(GprofUnionReading){ series->times[i] + input->offset, series->values[i] },
                         1);
  gprof_unite_readings (item->rows, rows);
}

static void
choose_heap (Combiner *self, const GprofCombineInput *input, guint32 index)
{
  const GprofHeap *heap = gprof_profile_get_heap (input->profile, index);
  Item *item = self->processes.items->pdata[input->processes[heap->process]];

  if (item->heap_input != NULL)
    {
      gboolean was_selection = gprof_profile_get_heap (item->heap_input->profile, item->heap)->is_selection;

      if (heap->is_selection != was_selection ? heap->is_selection
                                              : heap->end + input->offset <= item->heap_end)
        return;
    }
  item->heap_input = input;
  item->heap = index;
  item->heap_end = heap->end + input->offset;
}

static void
add_input (Combiner *self, GprofCombineInput *input)
{
  GprofProfile *profile = input->profile;
  g_autoptr (GprofCopier) copier = gprof_copier_new (self->builder, profile, NULL, NULL);

  for (guint32 i = 0; i < gprof_profile_get_n_processes (profile); i++)
    add_process (self, input, i);
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    add_thread (self, input, copier, i);
  for (guint32 i = 0; i < gprof_profile_get_n_series (profile); i++)
    add_series (self, input, gprof_profile_get_series (profile, i));
  for (guint32 i = 0; i < gprof_profile_get_n_heaps (profile); i++)
    choose_heap (self, input, i);
}

static void
build_process (GprofBuilder *builder, const Item *item)
{
  g_autoptr (GArray) covered = g_array_copy (item->rows);

  gprof_spans_merge (covered);
  gprof_builder_add_process (builder, &item->process);
  if (item->heap_input != NULL)
    {
      g_autoptr (GprofCopier) copier = gprof_copier_new (builder, item->heap_input->profile, NULL, NULL);

      gprof_copier_copy_heap (copier, item->heap, item->index, item->heap_input->offset);
    }
  if (covered->len > 1)
    gprof_builder_add_note (
        builder,
        &(GprofNote){ GPROF_NOTE_WARNING, item->index, "capture-gap",
                      "This process is combined from captures that do not overlap; nothing is known of "
                      "the time between them." });
}

static void
build_thread (GprofBuilder *builder, Item *item, const Item *process)
{
  for (guint i = 0; i < process->rows->len; i++)
    gprof_join_cut_tick (item->rows, g_array_index (process->rows, GprofSpan, i).end);

  gprof_builder_add_thread (builder, &item->thread);
  for (guint i = 0; i < item->rows->len; i++)
    gprof_builder_add_sample (builder, item->index, &g_array_index (item->rows, GprofSample, i));
  for (guint i = 0; i < item->markers->len; i++)
    gprof_builder_add_marker (builder, item->index,
                              &g_array_index (item->markers, GprofUnionMarker, i).marker);
}

static void
build_series (GprofBuilder *builder, const Item *item)
{
  GprofSeries series = item->series;
  g_autofree gint64 *times = g_new (gint64, item->rows->len);
  g_autofree double *values = g_new (double, item->rows->len);

  for (guint i = 0; i < item->rows->len; i++)
    {
      times[i] = g_array_index (item->rows, GprofUnionReading, i).time;
      values[i] = g_array_index (item->rows, GprofUnionReading, i).value;
    }
  series.length = item->rows->len;
  series.times = times;
  series.values = values;
  gprof_builder_add_series (builder, &series);
}

static GprofProfile *
build (Combiner *self)
{
  for (guint i = 0; i < self->processes.items->len; i++)
    build_process (self->builder, self->processes.items->pdata[i]);
  for (guint i = 0; i < self->threads.items->len; i++)
    {
      Item *item = self->threads.items->pdata[i];

      build_thread (self->builder, item, self->processes.items->pdata[item->thread.process]);
    }
  for (guint i = 0; i < self->series.items->len; i++)
    build_series (self->builder, self->series.items->pdata[i]);

  gprof_combine_notes (self->builder, self->inputs, self->n_inputs);
  if (self->n_clocks > 1)
    gprof_builder_add_note (
        self->builder,
        &(GprofNote){ GPROF_NOTE_WARNING, GPROF_NONE, "wall-clock-alignment",
                      "The combined profiles share no monotonic clock, so they are aligned only as "
                      "well as their wall clocks agreed." });
  return gprof_builder_finish (self->builder, &self->info);
}

static void
combiner_clear (Combiner *self)
{
  for (guint i = 0; i < self->n_inputs; i++)
    g_free (self->inputs[i].processes);
  g_free (self->inputs);
  items_clear (&self->processes);
  items_clear (&self->threads);
  items_clear (&self->series);
  gprof_builder_free (self->builder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Combiner, combiner_clear)

GprofProfile *
gprof_combine (GprofProfile *const *profiles, guint n_profiles, GError **error)
{
  g_return_val_if_fail (n_profiles > 0, NULL);

  g_auto (Combiner) self = {
    .builder = gprof_builder_new (),
    .inputs = g_new (GprofCombineInput, n_profiles),
    .n_inputs = n_profiles,
    .processes = items_new (),
    .threads = items_new (),
    .series = items_new (),
  };

  for (guint i = 0; i < n_profiles; i++)
    self.inputs[i] =
        (GprofCombineInput){ profiles[i], 0, g_new (guint32, gprof_profile_get_n_processes (profiles[i])) };
  if (!align_inputs (&self, error))
    return NULL;

  choose_time_line (&self);
  for (guint i = 0; i < n_profiles; i++)
    add_input (&self, &self.inputs[i]);
  return build (&self) ?: gprof_fail_for_memory (error);
}
