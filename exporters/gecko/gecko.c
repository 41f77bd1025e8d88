/* The Gecko exporter's options and entry point. */

#include "gecko.h"

#include <glib/gi18n-lib.h>

GeckoStrings
gecko_strings_new (void)
{
  return (GeckoStrings){ g_hash_table_new (g_str_hash, g_str_equal), g_ptr_array_new () };
}

void
gecko_strings_clear (GeckoStrings *self)
{
  g_hash_table_unref (self->numbers);
  g_ptr_array_unref (self->texts);
}

guint32
gecko_strings_add (GeckoStrings *self, const char *text)
{
  gpointer number;

  if (text == NULL)
    return GPROF_NONE;
  if (g_hash_table_lookup_extended (self->numbers, text, NULL, &number))
    return GPOINTER_TO_UINT (number);

  g_hash_table_insert (self->numbers, (gpointer) text, GUINT_TO_POINTER (self->texts->len));
  g_ptr_array_add (self->texts, (gpointer) text);
  return self->texts->len - 1;
}

void
gecko_put_strings (GprofWriter *out, const char *key, const GeckoStrings *strings)
{
  PUT_ARRAY (out, key, i, strings->texts->len)
    put_text (out, NULL, strings->texts->pdata[i]);
}

void
gecko_put_id (GprofWriter *out, const char *key, GeckoId id, gboolean as_string)
{
  char text[32];

  if (id.n_earlier == 0 && !as_string)
    {
      put_integer (out, key, id.id);
      return;
    }
  g_snprintf (text, sizeof text, id.n_earlier > 0 ? "%d.%u" : "%d", id.id, id.n_earlier);
  put_text (out, key, text);
}

void
gecko_put_thread_identity (Gecko *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  const GeckoProcess *process = &self->processes[thread->process];

  /* In a raw file only this name gets the process's counters. */
  put_text (self->out, "name", self->is_raw && process->main_thread == index ? "GeckoMain" : thread->name);
  put_text (self->out, "processType", "default");
  put_text (self->out, "processName", gprof_profile_get_process (self->profile, thread->process)->name);
  gecko_put_id (self->out, "pid", process->pid, !self->is_raw);
  gecko_put_id (self->out, "tid", self->tids[index], FALSE);
  put_time (self->out, "registerTime", thread->start);
  put_time_if (self->out, "unregisterTime", thread->has_ended, thread->end);
}

void
gecko_put_pauses (Gecko *self, guint32 process)
{
  GPtrArray *pauses = self->processes[process].pauses;

  PUT_ARRAY (self->out, "pausedRanges", i, pauses->len)
    {
      const GprofMarker *pause = pauses->pdata[i];

      put_json (self->out, NULL, "{");
      put_time_if (self->out, "startTime", pause->phase != GPROF_MARKER_ORPHAN, pause->start);
      put_time_if (self->out, "endTime", pause->phase != GPROF_MARKER_UNFINISHED, pause->end);
      put_text (self->out, "reason", "profiler-paused");
      end_object (self->out);
    }
}

static GeckoId
claim_id (GHashTable *uses, gint32 id)
{
  guint32 n_earlier = GPOINTER_TO_UINT (g_hash_table_lookup (uses, GINT_TO_POINTER (id)));

  g_hash_table_insert (uses, GINT_TO_POINTER (id), GUINT_TO_POINTER (n_earlier + 1));
  return (GeckoId){ id, n_earlier };
}

static void
add_thread (Gecko *self, guint32 index)
{
  const GprofThread *thread = gprof_profile_get_thread (self->profile, index);
  GeckoProcess *process = &self->processes[thread->process];

  g_array_append_val (process->threads, index);
  if (process->main_thread == GPROF_NONE ||
      (thread->is_main && !gprof_profile_get_thread (self->profile, process->main_thread)->is_main))
    process->main_thread = index;

  for (guint32 i = 0; thread->is_main && i < thread->n_markers; i++)
    {
      const GprofMarker *marker = gprof_profile_get_marker (self->profile, index, i);

      if (gprof_marker_has_kind (marker, GPROF_MARKER_KIND_PAUSED))
        g_ptr_array_add (process->pauses, (gpointer) marker);
    }
}

static void
group_by_process (Gecko *self)
{
  guint32 n_processes = gprof_profile_get_n_processes (self->profile);
  guint32 n_threads = gprof_profile_get_n_threads (self->profile);
  g_autoptr (GHashTable) pids = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) tids = g_hash_table_new (NULL, NULL);

  self->processes = g_new (GeckoProcess, n_processes);
  self->tids = g_new (GeckoId, n_threads);
  for (guint32 i = 0; i < n_processes; i++)
    self->processes[i] = (GeckoProcess){
      .pid = claim_id (pids, gprof_profile_get_process (self->profile, i)->pid),
      .main_thread = GPROF_NONE,
      .threads = g_array_new (FALSE, FALSE, sizeof (guint32)),
      .series = g_array_new (FALSE, FALSE, sizeof (guint32)),
      .pauses = g_ptr_array_new (),
    };
  for (guint32 i = 0; i < n_threads; i++)
    {
      self->tids[i] = claim_id (tids, gprof_profile_get_thread (self->profile, i)->tid);
      add_thread (self, i);
    }
  for (guint32 i = 0; i < gprof_profile_get_n_series (self->profile); i++)
    g_array_append_val (self->processes[gprof_profile_get_series (self->profile, i)->process].series, i);
}

static void
gecko_clear (Gecko *self)
{
  for (guint32 i = 0; i < gprof_profile_get_n_processes (self->profile); i++)
    {
      g_array_unref (self->processes[i].threads);
      g_array_unref (self->processes[i].series);
      g_ptr_array_unref (self->processes[i].pauses);
    }
  g_free (self->processes);
  g_free (self->tids);
  gecko_schemas_free (self->schemas);
  gecko_categories_free (self->categories);
  g_clear_pointer (&self->flow_ids, g_string_chunk_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Gecko, gecko_clear)

static gboolean
write_gecko (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  g_auto (Gecko) self = {
    .profile = profile,
    .job = job,
    .info = gprof_profile_get_info (profile),
    .interval = MAX (gprof_profile_get_info (profile)->interval, 1),
    .is_raw = g_str_equal (gprof_export_get_string (job, "layout"), "raw"),
    .schemas = gecko_schemas_new (profile),
    .categories = gecko_categories_new (profile),
  };

  if (self.is_raw || gprof_export_get_boolean (job, "flow-ids"))
    self.flow_ids = g_string_chunk_new (4096);
  group_by_process (&self);
  if (self.is_raw && !gecko_check_raw (&self, error))
    return FALSE;

  if (self.is_raw && gprof_profile_get_n_heaps (profile) > 0)
    gprof_export_warn (job, _ ("The raw layout leaves the heap out. The processed one keeps it."));

  self.out = gprof_writer_new (stream, job);
  if (self.is_raw)
    gecko_write_raw (&self);
  else
    gecko_write_processed (&self);
  gprof_write_char (self.out, '\n');

  if (!self.is_raw && self.out->n_flushed + self.out->length > GECKO_MAX_READABLE_BYTES)
    gprof_export_warn (job, _ ("The profile is larger than 1 GiB, so gprofctl cannot read it back. Capture a "
                               "shorter time, or use a smaller buffer."));
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "layout", GPROF_OPTION_STRING, "processed", "processed|raw",
      N_ ("The layout; gprofctl reads only the processed one back") },
    { "sources", GPROF_OPTION_BOOLEAN, "false", NULL, N_ ("Embed the text of source files") },
    { "flow-ids", GPROF_OPTION_BOOLEAN, "false", NULL,
      N_ ("Write flows as the viewer’s flow ids, which libgprof 1.0 cannot read") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info, "gecko",     N_ ("Firefox Profiler"), ".json", GETTEXT_PACKAGE,
    options,     write_gecko, GPROF_MINOR_VERSION,
  };

  return &info;
}
