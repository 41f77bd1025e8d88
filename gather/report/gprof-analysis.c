/* Works out the figures that the report, the gates and a comparison share. */

#include "gprof-analysis-private.h"

#include "gather/profile/gprof-index-private.h"
#include "gather/profile/gprof-select-private.h"
#include "gprof-heap-sites-private.h"
#include "libgprof/gprof-parse-private.h"

#define THRESHOLD_KEY "stall-threshold"

static const struct
{
  const char *name;
  gsize offset;
} built_in_sets[] = {
  { GPROF_NAME_STALL, offsetof (GprofAnalysis, stalls) },
  { GPROF_NAME_FRAME, offsetof (GprofAnalysis, frames) },
  { GPROF_NAME_FRAME, offsetof (GprofAnalysis, late_frames) },
  { GPROF_NAME_STARTUP, offsetof (GprofAnalysis, startups) },
  { GPROF_NAME_PAUSED, offsetof (GprofAnalysis, pauses) },
  { GPROF_NAME_STOPPED, offsetof (GprofAnalysis, stops) },
  { GPROF_NAME_STARVATION, offsetof (GprofAnalysis, starvations) },
  { GPROF_NAME_DISPATCHES, offsetof (GprofAnalysis, sums) },
  { GPROF_NAME_UPDATE, offsetof (GprofAnalysis, phases[0]) },
  { GPROF_NAME_LAYOUT, offsetof (GprofAnalysis, phases[1]) },
  { GPROF_NAME_PAINT, offsetof (GprofAnalysis, phases[2]) },
};

static GprofMarkerSet *
get_built_in_set (GprofAnalysis *self, guint index)
{
  return G_STRUCT_MEMBER_P (self, built_in_sets[index].offset);
}

static int
compare_lengths (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (*(const gint64 *) a, *(const gint64 *) b);
}

static gint64
get_percentile (GArray *sorted, guint percent)
{
  return sorted->len == 0 ? 0
                          : g_array_index (sorted, gint64, ((guint64) sorted->len * percent + 99) / 100 - 1);
}

gint64
gprof_find_percentile (GArray *lengths, guint percent)
{
  g_array_sort (lengths, compare_lengths);
  return get_percentile (lengths, percent);
}

static void
marker_set_init (GprofMarkerSet *self, const char *name)
{
  *self = (GprofMarkerSet){ name, g_array_new (FALSE, FALSE, sizeof (GprofEpisode)) };
}

static void
marker_set_free (gpointer data)
{
  g_array_unref (((GprofMarkerSet *) data)->episodes);
  g_free (data);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  return GPROF_COMPARE (((const GprofEpisode *) a)->span.start, ((const GprofEpisode *) b)->span.start);
}

void
gprof_marker_set_finish (GprofMarkerSet *self)
{
  g_autoptr (GArray) lengths = g_array_new (FALSE, FALSE, sizeof (gint64));

  g_array_sort (self->episodes, compare_starts);
  for (guint i = 0; i < self->episodes->len; i++)
    {
      const GprofEpisode *episode = &g_array_index (self->episodes, GprofEpisode, i);
      GprofMarkerPhase phase = episode->marker->phase;
      gint64 length = gprof_episode_get_length (episode);

      self->n_unfinished += phase == GPROF_MARKER_UNFINISHED;
      self->n_orphans += phase == GPROF_MARKER_ORPHAN;
      if (phase == GPROF_MARKER_INTERVAL || phase == GPROF_MARKER_UNFINISHED)
        {
          g_array_append_val (lengths, length);
          self->total += length;
        }
    }
  self->n_timed = lengths->len;
  self->p50 = gprof_find_percentile (lengths, 50);
  self->p95 = get_percentile (lengths, 95);
  self->worst = get_percentile (lengths, 100);
}

const GprofEpisode *
gprof_marker_set_find_longest (const GprofMarkerSet *self)
{
  const GprofEpisode *longest = NULL;

  for (guint i = 0; i < self->episodes->len; i++)
    if (longest == NULL || gprof_episode_get_length (&g_array_index (self->episodes, GprofEpisode, i)) >
                               gprof_episode_get_length (longest))
      longest = &g_array_index (self->episodes, GprofEpisode, i);
  return longest;
}

gint64
gprof_marker_set_measure_overlap (const GprofMarkerSet *self, guint32 thread, GprofSpan span)
{
  const GprofEpisode *all = (const GprofEpisode *) self->merged->data;
  guint low = 0, high = self->merged->len;
  gint64 time = 0;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (all[middle].thread < thread || (all[middle].thread == thread && all[middle].span.end <= span.start))
        low = middle + 1;
      else
        high = middle;
    }
  for (guint i = low; i < self->merged->len && all[i].thread == thread && all[i].span.start < span.end; i++)
    time += MIN (all[i].span.end, span.end) - MAX (all[i].span.start, span.start);
  return time;
}

static int
compare_marker_sets (gconstpointer a, gconstpointer b)
{
  const GprofMarkerSet *first = *(GprofMarkerSet *const *) a, *second = *(GprofMarkerSet *const *) b;

  return GPROF_COMPARE (second->total, first->total)
             ?: GPROF_COMPARE (second->episodes->len, first->episodes->len) ?: strcmp (first->name, second->name);
}

static void
add_marker (GprofAnalysis *self, GHashTable *by_name, GprofEpisode episode)
{
  const GprofMarker *marker = episode.marker;
  GprofMarkerSet *set = g_hash_table_lookup (by_name, marker->name);

  if (set == NULL)
    {
      set = g_new (GprofMarkerSet, 1);
      marker_set_init (set, marker->name);
      g_hash_table_insert (by_name, (gpointer) marker->name, set);
      g_ptr_array_add (self->markers, set);
    }
  g_array_append_val (set->episodes, episode);

  if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STALL))
    g_array_append_val (self->stalls.episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STARTUP))
    g_array_append_val (self->startups.episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_PAUSED))
    g_array_append_val (self->pauses.episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STOPPED))
    g_array_append_val (self->stops.episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_STARVATION))
    g_array_append_val (self->starvations.episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_WAIT))
    g_array_append_val (self->wait_markers, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_UPDATE))
    g_array_append_val (self->phases[0].episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_LAYOUT))
    g_array_append_val (self->phases[1].episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_PAINT))
    g_array_append_val (self->phases[2].episodes, episode);
  else if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_FRAME))
    {
      const GprofValue *late =
          gprof_profile_lookup_value (self->profile, marker, GPROF_KEY_LATE, GPROF_FIELD_INTEGER);

      g_array_append_val (self->frames.episodes, episode);
      if (late != NULL && late->integer != 0)
        g_array_append_val (self->late_frames.episodes, episode);
    }
}

static void
collect_markers (GprofAnalysis *self)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (NULL, NULL);

  self->markers = g_ptr_array_new_with_free_func (marker_set_free);
  for (guint i = 0; i < G_N_ELEMENTS (built_in_sets); i++)
    marker_set_init (get_built_in_set (self, i), built_in_sets[i].name);

  for (guint32 t = 0; t < gprof_profile_get_n_threads (self->profile); t++)
    for (guint32 i = 0; i < gprof_profile_get_thread (self->profile, t)->n_markers; i++)
      {
        const GprofMarker *marker = gprof_profile_get_marker (self->profile, t, i);
        GprofEpisode episode = { t, { marker->start, marker->end }, marker };

        if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_DISPATCHES))
          g_array_append_val (self->sums.episodes, episode);
        else
          add_marker (self, by_name, episode);
      }

  for (guint i = 0; i < G_N_ELEMENTS (built_in_sets); i++)
    {
      GprofMarkerSet *set = get_built_in_set (self, i);

      gprof_marker_set_finish (set);
      set->merged = gprof_merge_episodes ((GprofEpisode *) set->episodes->data, set->episodes->len);
    }
  for (guint i = 0; i < self->markers->len; i++)
    gprof_marker_set_finish (g_ptr_array_index (self->markers, i));
  g_ptr_array_sort (self->markers, compare_marker_sets);
}

static gboolean
is_unsampled_wait (GprofAnalysis *self, guint32 stack)
{
  return stack != GPROF_NONE &&
         gprof_profile_get_function (self->profile, gprof_stack_get_leaf (&self->classes, stack))->wait ==
             GPROF_WAIT_UNSAMPLED;
}

static void
sum_thread (GprofAnalysis *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  const GprofSamples *samples = thread->samples;
  GprofTimes *times = &self->thread_times[index];

  for (guint32 i = 0; i < samples->length; i++)
    {
      if (samples->states[i] == GPROF_SAMPLE_BLOCKED && is_unsampled_wait (self, samples->stacks[i]))
        times->unsampled_waits += samples->durations[i];
      else
        times->by_state[samples->states[i]] += samples->durations[i];
      if (samples->states[i] == GPROF_SAMPLE_RUNNING && samples->stacks[i] == GPROF_NONE)
        times->unsampled += samples->durations[i];
      self->watches_loop |= samples->event_delays[i] != GPROF_NONE;
    }

  /* The metadata outlives a selection that leaves the loop's thread out. */
  if (!self->watches_loop && thread->is_main && samples->length > 0)
    self->watches_loop =
        gprof_profile_lookup_metadata (self->profile, thread->process, THRESHOLD_KEY) != NULL;

  for (guint state = 0; state < G_N_ELEMENTS (times->by_state); state++)
    self->times.by_state[state] += times->by_state[state];
  self->times.unsampled += times->unsampled;
  self->times.unsampled_waits += times->unsampled_waits;
}

GprofAnalysis *
gprof_analysis_new (GprofProfile *profile)
{
  GprofAnalysis *self = g_new0 (GprofAnalysis, 1);

  self->profile = profile;
  gprof_frame_classes_init (&self->classes, profile);
  self->sample_index = gprof_sample_index_new (profile);
  self->wait_markers = g_array_new (FALSE, FALSE, sizeof (GprofEpisode));
  collect_markers (self);
  self->watches_loop = self->stalls.episodes->len > 0;
  self->thread_times = g_new0 (GprofTimes, gprof_profile_get_n_threads (profile));
  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    sum_thread (self, i);
  /* A threshold of zero turns stalls off. */
  if (self->stalls.episodes->len == 0 && gprof_analysis_get_stall_threshold (self) == 0)
    self->watches_loop = FALSE;
  return self;
}

void
gprof_analysis_free (GprofAnalysis *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (built_in_sets); i++)
    {
      g_array_unref (get_built_in_set (self, i)->episodes);
      g_array_unref (get_built_in_set (self, i)->merged);
    }
  g_ptr_array_unref (self->markers);
  g_array_unref (self->wait_markers);
  g_clear_pointer (&self->groups, g_ptr_array_unref);
  g_clear_pointer (&self->heap, gprof_heap_sites_free);
  g_free (self->thread_times);
  gprof_sample_index_free (self->sample_index);
  gprof_origin_index_clear (&self->origins);
  gprof_frame_classes_clear (&self->classes);
  g_free (self);
}

static int
compare_waits (gconstpointer a, gconstpointer b, gpointer profile)
{
  const GprofWait *first = a, *second = b;

  return GPROF_COMPARE (gprof_profile_get_thread (profile, second->thread)->is_main,
                        gprof_profile_get_thread (profile, first->thread)->is_main)
             ?: GPROF_COMPARE (second->time, first->time);
}

static void
add_wait (GArray *waits, GprofIndex *index, const guint64 *key, const GprofWait *part)
{
  guint32 number = gprof_index_add (index, key);

  if (number == waits->len)
    g_array_set_size (waits, number + 1);

  GprofWait *wait = &g_array_index (waits, GprofWait, number);
  gint64 time = wait->time + part->time;
  if (part->longest >= wait->longest)
    *wait = *part;
  wait->time = time;
}

/* One for each thread, state and stack, so that each stack is read once. The cause holds the state. */
static GArray *
sum_waits_by_stack (GprofProfile *profile)
{
  GArray *waits = g_array_new (FALSE, TRUE, sizeof (GprofWait));
  g_auto (GprofIndex) index = GPROF_INDEX_INIT (2);

  for (guint32 t = 0; t < gprof_profile_get_n_threads (profile); t++)
    {
      const GprofSamples *samples = gprof_profile_get_thread (profile, t)->samples;

      for (guint32 i = 0; i < samples->length; i++)
        if (samples->states[i] == GPROF_SAMPLE_BLOCKED || samples->states[i] == GPROF_SAMPLE_RUNNABLE)
          {
            gboolean is_blocked = samples->states[i] == GPROF_SAMPLE_BLOCKED;
            GprofWait part = { samples->durations[i],
                               is_blocked ? GPROF_CAUSE_BLOCKED : GPROF_CAUSE_CPU_WAIT,
                               t,
                               is_blocked ? samples->stacks[i] : GPROF_NONE,
                               GPROF_NONE,
                               samples->durations[i] };

            add_wait (waits, &index, (const guint64[]){ (guint64) t << 32 | part.cause, part.stack }, &part);
          }
    }
  return waits;
}

GArray *
gprof_analysis_list_waits (GprofAnalysis *self)
{
  g_autoptr (GArray) by_stack = sum_waits_by_stack (self->profile);
  g_auto (GprofIndex) index = GPROF_INDEX_INIT (3);
  GArray *waits = g_array_new (FALSE, TRUE, sizeof (GprofWait));

  for (guint i = 0; i < by_stack->len; i++)
    {
      GprofWait wait = g_array_index (by_stack, GprofWait, i);
      const GprofThread *thread = gprof_profile_get_thread (self->profile, wait.thread);

      wait.caller = gprof_stack_find_caller (&self->classes, wait.stack);
      if (wait.cause == GPROF_CAUSE_BLOCKED)
        {
          if (!thread->is_main && (wait.caller == GPROF_NONE ||
                                   !(self->classes.flags[gprof_stack_get_leaf (&self->classes, wait.caller)] &
                                     GPROF_CLASS_APPLICATION)))
            continue;
          wait.cause = gprof_stack_find_cause (&self->classes, wait.stack, GPROF_SAMPLE_BLOCKED);
        }
      if (wait.cause == GPROF_CAUSE_UNSAMPLED)
        continue;

      guint64 function =
          wait.caller == GPROF_NONE ? GPROF_NONE : gprof_stack_get_leaf (&self->classes, wait.caller);
      const guint64 key[] = { (gsize) thread->name, (guint64) thread->process << 1 | (thread->is_main != 0),
                              function << 32 | wait.cause };
      add_wait (waits, &index, key, &wait);
    }
  g_array_sort_with_data (waits, compare_waits, self->profile);
  return waits;
}

GArray *
gprof_analysis_list_growth (GprofAnalysis *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (GprofGrowth));
  GprofGrowth growth;

  for (guint32 i = 0; i < gprof_profile_get_n_series (self->profile); i++)
    if (gprof_growth_measure (gprof_profile_get_series (self->profile, i), &growth))
      g_array_append_val (list, growth);
  return list;
}

typedef struct
{
  GprofProfile *profile;
  const GprofTotal *totals;
  gboolean by_total;
} Ranking;

static int
compare_functions (gconstpointer a, gconstpointer b, gpointer data)
{
  const Ranking *ranking = data;
  guint32 first = *(const guint32 *) a, second = *(const guint32 *) b;
  int by_self = GPROF_COMPARE (ranking->totals[second].self.time, ranking->totals[first].self.time);
  int by_total = GPROF_COMPARE (ranking->totals[second].total.time, ranking->totals[first].total.time);

  return (ranking->by_total ? by_total ?: by_self : by_self ?: by_total)
             ?: strcmp (gprof_profile_get_function (ranking->profile, first)->name,
                        gprof_profile_get_function (ranking->profile, second)->name);
}

GArray *
gprof_analysis_rank_functions (GprofAnalysis *self, const GprofTotal *totals, gboolean by_total)
{
  GArray *ranks = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 i = 0; i < gprof_profile_get_n_functions (self->profile); i++)
    if (totals[i].self.time > 0 ||
        (by_total && totals[i].total.time > 0 &&
         gprof_profile_get_function (self->profile, i)->kind != GPROF_FUNCTION_CUT))
      g_array_append_val (ranks, i);
  g_array_sort_with_data (ranks, compare_functions, &(Ranking){ self->profile, totals, by_total });
  return ranks;
}

gboolean
gprof_analysis_sums_up (GprofAnalysis *self, const GprofMarkerSet *set)
{
  const GprofMarkerSet *const built_in[] = { &self->stalls, &self->starvations, &self->frames,
                                             &self->startups, &self->pauses };

  for (guint i = 0; i < G_N_ELEMENTS (built_in); i++)
    if (g_str_equal (set->name, built_in[i]->name))
      return set->episodes->len == built_in[i]->episodes->len;
  for (guint i = 0; i < set->episodes->len; i++)
    if (!g_str_equal (g_array_index (set->episodes, GprofEpisode, i).marker->category, GPROF_CATEGORY_WAITS))
      return FALSE;
  return g_str_equal (set->name, GPROF_NAME_WAIT) || g_str_equal (set->name, GPROF_NAME_AWAITED);
}

gboolean
gprof_note_tells_of_gap (const GprofNote *note, gboolean needs_all_threads)
{
  if (note->kind != GPROF_NOTE_WARNING)
    return note->kind == GPROF_NOTE_LOST_RECORDS;

  /* Without /proc, whole threads may have gone unseen. An uncounted end lacks their CPU time alone. */
  return g_str_equal (note->key, "capture-gap") || g_str_equal (note->key, "children-not-followed") ||
         ((g_str_equal (note->key, "no-proc") || g_str_equal (note->key, "uncounted-end")) &&
          needs_all_threads);
}

gboolean
gprof_analysis_was_paused (GprofAnalysis *self)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);

      if (note->kind == GPROF_NOTE_WARNING && g_str_equal (note->key, GPROF_HIDDEN_PAUSE_KEY))
        return TRUE;
    }
  return self->pauses.episodes->len > 0;
}

gboolean
gprof_profile_samples_only_stalls (GprofProfile *profile)
{
  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      if (note->kind == GPROF_NOTE_METADATA && g_str_equal (note->key, "mode") &&
          g_str_equal (note->text, "stalls"))
        return TRUE;
    }
  return FALSE;
}

gboolean
gprof_analysis_watches_sources (GprofAnalysis *self)
{
  for (guint32 i = 0; self->watches_loop && i < gprof_profile_get_n_processes (self->profile); i++)
    if (g_strcmp0 (gprof_profile_lookup_metadata (self->profile, i, "probe/main-loop"), "on") == 0)
      return TRUE;
  return self->starvations.episodes->len > 0;
}

const char *
gprof_analysis_get_text (GprofAnalysis *self, const GprofMarker *marker, const char *key)
{
  const GprofValue *value = gprof_profile_lookup_value (self->profile, marker, key, GPROF_FIELD_STRING);

  return value != NULL ? value->text : "";
}

const char *
gprof_analysis_name_callback (GprofAnalysis *self, const GprofMarker *stall, const GprofBlame *blame)
{
  const char *name = gprof_analysis_get_text (self, stall, GPROF_KEY_CALLBACK);
  gboolean is_toolkit = stall->stack != GPROF_NONE
                            ? !(self->classes.flags[gprof_stack_get_leaf (&self->classes, stall->stack)] &
                                GPROF_CLASS_APPLICATION)
                            : gprof_name_is_toolkit (name);

  if ((*name == '\0' || is_toolkit) && blame->callback != GPROF_NONE)
    return gprof_profile_get_function (self->profile, blame->callback)->name;
  /* An offset into a stripped toolkit tells less than the source does. */
  return is_toolkit && strstr (name, "+0x") != NULL ? "" : name;
}

gint64
gprof_analysis_get_stall_threshold (GprofAnalysis *self)
{
  gint64 highest = -1, threshold;

  for (guint32 i = 0; i < gprof_profile_get_n_notes (self->profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (self->profile, i);

      if (note->kind == GPROF_NOTE_METADATA && g_str_equal (note->key, THRESHOLD_KEY) &&
          gprof_private_parse_duration (note->text, &threshold, NULL))
        highest = MAX (highest, threshold);
    }
  return highest;
}
