/* Cuts a profile down to a time range, markers, threads or processes. */

#include "gprof-select-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-copy-private.h"
#include "gprof-error.h"
#include "gprof-fit-private.h"
#include "gprof-origin-index-private.h"
#include "gprof-spans-private.h"
#include "gprof-suspends-private.h"
#include "libgprof/gprof-parse-private.h"
#include "libgprof/gprof-paths-private.h"

#define MAX_LISTED_NAMES 12

typedef struct
{
  GprofProfile *profile;
  const GprofSelection *selection;
  gboolean *keeps_process;
  gboolean *keeps_thread;
  /* What the times alone select; an end that was not given is far away. */
  GprofSpan range;
  /* The merged spans that are kept, and the one span that covers them all. */
  GArray *spans;
  GprofSpan bounds;
  gboolean skips_orphans;
  GprofFit *fits; /* by thread */
  GprofOriginIndex origins;
  gboolean *has_wanted_origin; /* by thread */
} Selector;

static void
selector_clear (Selector *self)
{
  g_free (self->keeps_process);
  g_free (self->keeps_thread);
  g_free (self->fits);
  g_free (self->has_wanted_origin);
  gprof_origin_index_clear (&self->origins);
  g_array_unref (self->spans);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Selector, selector_clear)

static gboolean
parse_bound (char *text, gboolean *is_given, gint64 *time, GError **error)
{
  *is_given = *g_strstrip (text) != '\0';
  return !*is_given || gprof_private_parse_duration (text, time, error);
}

gboolean
gprof_selection_parse_range (GprofSelection *self, const char *text, GError **error)
{
  g_auto (GStrv) bounds = g_strsplit (text, "..", 3);
  g_autofree char *shown = g_utf8_make_valid (text, strnlen (text, 80));

  gprof_private_init_i18n ();
  if (g_strv_length (bounds) == 2 && bounds[1][0] != '.')
    {
      gboolean is_from_end = *g_strchug (bounds[0]) == '-';
      gboolean has_first;

      if (!parse_bound (bounds[0] + is_from_end, &has_first, is_from_end ? &self->last : &self->start,
                        error) ||
          !parse_bound (bounds[1], &self->has_end, &self->end, error))
        return FALSE;
      self->has_start = has_first && !is_from_end;
      if (is_from_end ? self->last > 0 : self->has_start != self->has_end || self->start < self->end)
        return TRUE;
    }

  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
               _ ("Cannot read “%s”: a range runs from an earlier time to a later one, as in 2s..5s, 2s.., "
                  "..5s or -10s.."),
               shown);
  return FALSE;
}

/* FORMAT takes what was wanted, and then what there is. */
static gboolean
fail_to_match (const char *format, const char *wanted, GHashTable *names, GError **error)
{
  g_autoptr (GList) sorted = g_list_sort (g_hash_table_get_keys (names), (GCompareFunc) strcmp);
  g_autoptr (GString) list = g_string_new (sorted == NULL ? _ ("none") : "");
  g_autofree char *shown = g_utf8_make_valid (wanted, strnlen (wanted, 200));
  guint n_listed = 0;

  for (GList *name = sorted; name != NULL && n_listed <= MAX_LISTED_NAMES; name = name->next, n_listed++)
    g_string_append_printf (list, "%s%s", n_listed > 0 ? ", " : "",
                            n_listed < MAX_LISTED_NAMES ? (const char *) name->data : "…");
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, format, shown, list->str);
  return FALSE;
}

static gboolean
matches (const char *wanted, const char *name, gint32 id)
{
  gint64 number;

  return (g_utf8_validate (wanted, -1, NULL) && g_pattern_match_simple (wanted, name)) ||
         (g_ascii_string_to_signed (wanted, 10, 0, G_MAXINT32, &number, NULL) && number == id);
}

static gboolean
choose_processes (Selector *self, GError **error)
{
  guint32 length = gprof_profile_get_n_processes (self->profile);
  char **wanted = self->selection->processes;

  for (guint32 i = 0; i < length; i++)
    self->keeps_process[i] = wanted == NULL;

  for (; wanted != NULL && *wanted != NULL; wanted++)
    {
      g_autoptr (GHashTable) names = g_hash_table_new (NULL, NULL);
      gboolean is_found = FALSE;

      for (guint32 i = 0; i < length; i++)
        {
          const GprofProcess *process = gprof_profile_get_process (self->profile, i);

          g_hash_table_add (names, (gpointer) process->name);
          if (matches (*wanted, process->name, process->pid))
            is_found = self->keeps_process[i] = TRUE;
        }
      if (!is_found)
        return fail_to_match (_ ("No process has the name or id “%s”. The processes are: %s"), *wanted, names,
                              error);
    }
  return TRUE;
}

static gboolean
choose_threads (Selector *self, GError **error)
{
  guint32 length = gprof_profile_get_n_threads (self->profile);
  char **wanted = self->selection->threads;

  for (guint32 i = 0; i < length; i++)
    self->keeps_thread[i] = wanted == NULL;

  for (; wanted != NULL && *wanted != NULL; wanted++)
    {
      g_autoptr (GHashTable) names = g_hash_table_new (NULL, NULL);
      gboolean is_found = FALSE;

      for (guint32 i = 0; i < length; i++)
        {
          const GprofThread *thread = gprof_profile_get_thread (self->profile, i);

          if (!self->keeps_process[thread->process] || thread->end < self->bounds.start ||
              thread->start > self->bounds.end)
            continue;
          g_hash_table_add (names, (gpointer) thread->name);
          if (matches (*wanted, thread->name, thread->tid) ||
              (thread->is_main && g_str_equal (*wanted, "main")))
            is_found = self->keeps_thread[i] = TRUE;
        }
      if (!is_found)
        return fail_to_match (_ ("No thread has the name or id “%s”. The threads are: %s"), *wanted, names,
                              error);
    }
  return TRUE;
}

static const char *
format_seconds (char buffer[G_ASCII_DTOSTR_BUF_SIZE], gint64 time)
{
  return g_ascii_formatd (buffer, G_ASCII_DTOSTR_BUF_SIZE, "%.9g", time / 1e9);
}

static gboolean
choose_range (Selector *self, GError **error)
{
  const GprofProfileInfo *info = gprof_profile_get_info (self->profile);
  const GprofSelection *selection = self->selection;
  char start[G_ASCII_DTOSTR_BUF_SIZE], end[G_ASCII_DTOSTR_BUF_SIZE];

  self->range.start = selection->has_start ? selection->start : G_MININT64 / 2;
  self->range.end = selection->has_end ? selection->end : G_MAXINT64 / 2;
  if (selection->last > 0)
    self->range.start = MAX (self->range.start, info->end - selection->last);

  if (self->range.start < MIN (self->range.end, info->end) && self->range.end > info->start)
    return TRUE;
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
               _ ("The range lies outside the profile, which covers %ss..%ss"),
               format_seconds (start, info->start), format_seconds (end, info->end));
  return FALSE;
}

static gboolean
add_marker_spans (Selector *self, const char *wanted, GError **error)
{
  g_autoptr (GHashTable) names = g_hash_table_new (NULL, NULL);
  guint n_before = self->spans->len;

  for (guint32 t = 0; t < gprof_profile_get_n_threads (self->profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (self->profile, t);

      for (guint32 i = 0; self->keeps_process[thread->process] && i < thread->n_markers; i++)
        {
          const GprofMarker *marker = gprof_profile_get_marker (self->profile, t, i);
          GprofSpan span = { MAX (marker->start, self->range.start), MIN (marker->end, self->range.end) };

          if (span.start < span.end)
            g_hash_table_add (names, (gpointer) marker->name);
          if (!g_str_equal (marker->name, wanted))
            continue;
          if (span.start < span.end)
            g_array_append_val (self->spans, span);
          self->skips_orphans |= span.start == span.end && marker->phase == GPROF_MARKER_ORPHAN;
        }
    }

  return self->spans->len > n_before ||
         fail_to_match (_ ("No interval marker is named “%s”. The interval markers are: %s"), wanted, names,
                        error);
}

static gboolean
choose_spans (Selector *self, GError **error)
{
  for (char **name = self->selection->markers; name != NULL && *name != NULL; name++)
    if (!add_marker_spans (self, *name, error))
      return FALSE;
  if (self->spans->len == 0)
    g_array_append_val (self->spans, self->range);

  gprof_spans_merge (self->spans);
  self->bounds.start = g_array_index (self->spans, GprofSpan, 0).start;
  self->bounds.end = g_array_index (self->spans, GprofSpan, self->spans->len - 1).end;
  return TRUE;
}

/* A process without a chosen thread, or outside the chosen time, has nothing to show. */
static gboolean
drop_empty_processes (Selector *self, GError **error)
{
  guint32 length = gprof_profile_get_n_processes (self->profile);
  g_autofree gboolean *has_thread = g_new0 (gboolean, length);
  gboolean has_any = length == 0;

  for (guint32 i = 0; i < gprof_profile_get_n_threads (self->profile); i++)
    has_thread[gprof_profile_get_thread (self->profile, i)->process] |= self->keeps_thread[i];

  for (guint32 i = 0; i < length; i++)
    {
      const GprofProcess *process = gprof_profile_get_process (self->profile, i);

      if ((self->selection->threads != NULL && !has_thread[i]) || process->end < self->bounds.start ||
          process->start > self->bounds.end)
        self->keeps_process[i] = FALSE;
      has_any |= self->keeps_process[i];
    }

  if (!has_any)
    g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                         _ ("None of the selected processes was recorded in the selected time"));
  return has_any;
}

static gboolean
edit_process (GprofProcess *process, guint32 index, gpointer data)
{
  Selector *self = data;

  process->end = MIN (process->end, self->bounds.end);
  process->start = MAX (process->start, self->bounds.start);
  return self->keeps_process[index];
}

static gboolean
edit_thread (GprofThread *thread, guint32 index, gpointer data)
{
  Selector *self = data;

  if (thread->end > self->bounds.end)
    {
      thread->end = self->bounds.end;
      thread->has_ended = FALSE;
    }
  return self->keeps_thread[index] &&
         thread->end >=
             (self->has_wanted_origin[index] ? thread->start : MAX (thread->start, self->bounds.start));
}

static gboolean
edit_marker (GprofMarker *marker, guint32 thread, gpointer data)
{
  Selector *self = data;

  if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_ORIGIN) &&
      gprof_origin_index_get (&self->origins, thread, gprof_marker_get_origin (self->profile, marker))
          ->is_wanted)
    return TRUE;
  return gprof_spans_overlap (self->spans, (GprofSpan){ marker->start, marker->end });
}

/* The origins of what is kept stay, however much earlier they were. */
static void
choose_origins (Selector *self, gboolean *failed)
{
  gprof_origin_index_init (&self->origins, self->profile, failed);
  self->has_wanted_origin = g_new0 (gboolean, gprof_profile_get_n_threads (self->profile));
  for (guint32 t = 0; self->origins.entries.len > 0 && t < gprof_profile_get_n_threads (self->profile); t++)
    for (guint32 i = 0; self->keeps_thread[t] && i < gprof_profile_get_thread (self->profile, t)->n_markers;
         i++)
      {
        const GprofMarker *marker = gprof_profile_get_marker (self->profile, t, i);
        gint64 flow = gprof_marker_get_origin (self->profile, marker);

        if (flow == 0 || !gprof_spans_overlap (self->spans, (GprofSpan){ marker->start, marker->end }))
          continue;
        for (GprofOriginEntry *entry;
             (entry = gprof_origin_index_get (&self->origins, t, flow))->marker != NULL && !entry->is_wanted;
             flow = entry->cause)
          entry->is_wanted = self->has_wanted_origin[entry->thread] = TRUE;
      }
}

static gboolean
edit_series (GprofSeries *series, gpointer data)
{
  Selector *self = data;

  if (series->is_history)
    return TRUE;
  for (; series->length > 0 && series->times[0] < self->bounds.start; series->length--)
    series->times++, series->values++;
  while (series->length > 0 && series->times[series->length - 1] > self->bounds.end)
    series->length--;
  return series->length > 0;
}

static gboolean
edit_note (GprofNote *note, gpointer data)
{
  Selector *self = data;

  if (note->kind == GPROF_NOTE_METADATA)
    return !g_str_equal (note->key, GPROF_SELECTION_KEY);
  if (note->kind != GPROF_NOTE_LOST_RECORDS || !g_str_equal (note->key, "recycled"))
    return TRUE;

  /* What a ring recycled is older than what it kept, so a range that begins later misses none of it. */
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->profile); i++)
    if ((note->process == i || note->process == GPROF_NONE) &&
        self->range.start < gprof_profile_get_process (self->profile, i)->start)
      return TRUE;
  return FALSE;
}

static void
edit_sample (GprofCopier *copier, const GprofSample *sample, guint32 thread, gpointer data)
{
  Selector *self = data;

  gprof_fit_add_sample (&self->fits[thread], sample, copier);
}

/* A heap outlasts the ring, so only a time that somebody chose cuts it. */
static gboolean
is_heap_selected (Selector *self, gint64 time)
{
  return self->selection->is_automatic || gprof_spans_overlap (self->spans, (GprofSpan){ time, time });
}

static gboolean
edit_heap (GprofHeap *heap, gpointer data)
{
  Selector *self = data;

  if (self->selection->is_automatic)
    return TRUE;
  heap->is_selection |=
      self->spans->len > 1 || self->bounds.start > heap->start || self->bounds.end < heap->end;
  heap->start = MAX (heap->start, self->bounds.start);
  heap->end = MIN (heap->end, self->bounds.end);
  return heap->start <= heap->end;
}

static gboolean
edit_heap_block (GprofHeapBlock *block, gpointer self)
{
  return is_heap_selected (self, block->time);
}

static gboolean
edit_heap_objects (GprofHeapObjects *objects, gpointer self)
{
  return is_heap_selected (self, objects->time);
}

static gboolean
hides_pause (Selector *self)
{
  for (guint32 t = 0; t < gprof_profile_get_n_threads (self->profile); t++)
    {
      const GprofThread *thread = gprof_profile_get_thread (self->profile, t);

      for (guint32 i = 0; self->keeps_process[thread->process] && i < thread->n_markers; i++)
        {
          GprofMarker marker = *gprof_profile_get_marker (self->profile, t, i);

          if (gprof_marker_has_kind (&marker, GPROF_MARKER_KIND_PAUSED) && marker.end > self->range.start &&
              marker.start < self->range.end && !(self->keeps_thread[t] && edit_marker (&marker, t, self)))
            return TRUE;
        }
    }
  return FALSE;
}

static void
describe_list (GString *text, const char *option, char **items)
{
  for (; items != NULL && *items != NULL; items++)
    {
      g_autofree char *quoted =
          strpbrk (*items, " *?'\"") != NULL ? g_shell_quote (*items) : g_strdup (*items);

      g_string_append_printf (text, " %s %s", option, quoted);
    }
}

/* As options, after those of any selection that the profile already came from. */
static char *
describe (Selector *self)
{
  const GprofSelection *selection = self->selection;
  GString *text =
      g_string_new (gprof_profile_lookup_metadata (self->profile, GPROF_NONE, GPROF_SELECTION_KEY));
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (selection->has_start || selection->has_end || selection->last > 0)
    {
      g_string_append (text, " --range ");
      if (selection->has_start || selection->last > 0)
        g_string_append_printf (
            text, "%ss",
            format_seconds (number, selection->has_start ? self->range.start : -selection->last));
      g_string_append (text, "..");
      if (selection->has_end)
        g_string_append_printf (text, "%ss", format_seconds (number, selection->end));
    }
  describe_list (text, "--during", selection->markers);
  describe_list (text, "--process", selection->processes);
  describe_list (text, "--thread", selection->threads);
  return g_strchug (g_string_free (text, FALSE));
}

static void
add_note (GprofBuilder *builder, GprofNoteKind kind, const char *key, const char *text)
{
  gprof_builder_add_note (builder, &(GprofNote){ kind, GPROF_NONE, key, text });
}

static GprofProfile *
copy_selected (Selector *self)
{
  static const GprofCopyEdits edits = {
    .process = edit_process,
    .thread = edit_thread,
    .marker = edit_marker,
    .series = edit_series,
    .note = edit_note,
    .sample = edit_sample,
    .heap = edit_heap,
    .heap_block = edit_heap_block,
    .heap_objects = edit_heap_objects,
  };
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GprofCopier) copier = gprof_copier_new (builder, self->profile, &edits, self);
  g_autofree char *description = describe (self);
  GprofProfileInfo info = *gprof_profile_get_info (self->profile);

  self->fits = gprof_fit_threads (self->profile, self->spans);
  /* The date of a profile is that of its start. */
  gint64 suspended = 0;
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->profile); i++)
    {
      gint64 sum = gprof_sum_suspends (self->profile, i, info.start, self->bounds.start);

      suspended = MAX (suspended, sum);
    }
  info.origin_real += suspended;
  choose_origins (self, gprof_builder_get_failed (builder));
  gboolean is_pause_hidden = hides_pause (self);

  /* After all that reads samples and markers, since the copy may take them away. */
  gprof_copier_copy_all (copier);
  if (self->selection->is_automatic)
    add_note (builder, GPROF_NOTE_METADATA, GPROF_EARLIER_TIME_KEY, "left out");
  else
    add_note (builder, GPROF_NOTE_METADATA, GPROF_SELECTION_KEY, description);
  if (is_pause_hidden)
    add_note (builder, GPROF_NOTE_WARNING, GPROF_HIDDEN_PAUSE_KEY,
              "The profiler was paused for some of the time that this selection was taken from.");
  if (self->skips_orphans)
    add_note (builder, GPROF_NOTE_LOST_RECORDS, "selection-incomplete",
              "An interval that --during names has no recorded beginning, so its time is not selected.");

  info.start = MAX (info.start, self->bounds.start);
  info.end = MAX (info.start, MIN (info.end, self->bounds.end));
  return gprof_builder_finish (builder, &info);
}

GprofProfile *
gprof_select (GprofProfile *profile, const GprofSelection *selection, GError **error)
{
  if (!selection->has_start && !selection->has_end && selection->last <= 0 && selection->markers == NULL &&
      selection->threads == NULL && selection->processes == NULL)
    return g_object_ref (profile);

  g_auto (Selector) self = {
    .profile = profile,
    .selection = selection,
    .keeps_process = g_new0 (gboolean, gprof_profile_get_n_processes (profile)),
    .keeps_thread = g_new0 (gboolean, gprof_profile_get_n_threads (profile)),
    .spans = g_array_new (FALSE, FALSE, sizeof (GprofSpan)),
  };

  gprof_private_init_i18n ();
  if (!choose_processes (&self, error) || !choose_range (&self, error) || !choose_spans (&self, error) ||
      !choose_threads (&self, error) || !drop_empty_processes (&self, error))
    return NULL;
  return copy_selected (&self) ?: gprof_fail_for_memory (error);
}
