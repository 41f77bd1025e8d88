/* One line of JSON for each stall, as a row for a database. docs/fleet.md lists the members. */

#include <glib/gi18n-lib.h>

#include "gprof-stall-facts.h"
#include "gprof-writer.h"

typedef struct
{
  GprofWriter *out;
  GprofProfile *profile;
  GprofReport *report;
  const char *name;
  GprofFileFacts file;
  GPtrArray *metadata;
} Rows;

/* As a string, because many readers round a number to 53 bits. */
static void
put_id (GprofWriter *out, const char *key, guint64 id)
{
  char digits[24];

  g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, id);
  put_text (out, key, digits);
}

/* The notes that a look-up for the first process finds. */
static GPtrArray *
list_metadata (GprofProfile *profile)
{
  GPtrArray *notes = g_ptr_array_new ();
  g_autoptr (GHashTable) keys = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);

      if (note->kind == GPROF_NOTE_METADATA && (note->process == 0 || note->process == GPROF_NONE) &&
          g_hash_table_add (keys, (gpointer) note->key))
        g_ptr_array_add (notes, (gpointer) note);
    }
  return notes;
}

static void
put_stall (Rows *self, const GprofStallGroup *group, const GprofStall *stall)
{
  GprofStallFacts facts = gprof_stall_facts_get (self->profile, stall);
  g_autofree char *stack = NULL;
  g_autofree char *explanation = gprof_stall_facts_explain (self->report, stall, &stack);

  put_id (self->out, "stall", facts.id);
  put_integer (self->out, "finished", facts.is_finished);
  put_integer (self->out, "start", stall->marker->start);
  put_integer (self->out, "length", facts.length);
  put_integer (self->out, "covered", facts.covered);
  put_text (self->out, "signature", group->signature);
  put_text (self->out, "callback", stall->callback);
  put_text (self->out, "source", stall->source);
  put_text (self->out, "cause", group->cause);
  put_text (self->out, "explanation", explanation);
  put_text (self->out, "stack", stack);
}

/* GROUP and STALL may be NULL. */
static void
write_row (Rows *self, const GprofStallGroup *group, const GprofStall *stall)
{
  GprofNote **notes = (GprofNote **) self->metadata->pdata;

  gprof_write_char (self->out, '{');
  put_id (self->out, "file", self->file.id);
  put_text (self->out, "name", self->name);
  put_integer (self->out, "date", self->file.date);
  put_integer (self->out, "recorded", self->file.recorded);
  put_text (self->out, "version", self->file.version);
  put_text (self->out, "installation", self->file.installation);
  PUT_ARRAY (self->out, "metadata_keys", i, self->metadata->len)
    put_text (self->out, NULL, notes[i]->key);
  PUT_ARRAY (self->out, "metadata_values", i, self->metadata->len)
    put_text (self->out, NULL, notes[i]->text);
  if (stall != NULL)
    put_stall (self, group, stall);
  gprof_write (self->out, "}\n");
}

static gboolean
write_rows (GprofProfile *profile, GOutputStream *stream, GprofExport *job, GError **error)
{
  g_autoptr (GprofReport) report = gprof_report_new (profile);
  g_autoptr (GPtrArray) metadata = list_metadata (profile);
  guint32 n_groups = gprof_report_get_n_groups (report);
  Rows self = { gprof_writer_new (stream, job), profile, report, gprof_export_get_string (job, "name"),
                gprof_file_facts_get (profile), metadata };

  self.out->keeps_less_than = TRUE;
  /* Time without a stall counts in a rate too. */
  if (n_groups == 0)
    write_row (&self, NULL, NULL);
  for (guint32 i = 0; i < n_groups; i++)
    {
      const GprofStallGroup *group = gprof_report_get_group (report, i);

      for (guint32 j = 0; j < group->count && self.out->error == NULL; j++)
        write_row (&self, group, gprof_report_get_stall (report, i, j));
      gprof_export_set_progress (job, (i + 1.0) / n_groups);
    }
  g_free (self.file.version);
  return gprof_writer_finish (self.out, error);
}

const GprofExporterInfo *
gprof_exporter_query_v1 (void)
{
  static const GprofExporterOption options[] = {
    { "name", GPROF_OPTION_STRING, "", NULL, N_ ("What the rows call the profile’s file") },
    { NULL },
  };
  static const GprofExporterInfo info = {
    sizeof info,
    "stalls",
    N_ ("A line of JSON for each stall"),
    ".jsonl",
    GETTEXT_PACKAGE,
    options,
    write_rows,
    GPROF_MINOR_VERSION,
  };

  return &info;
}
