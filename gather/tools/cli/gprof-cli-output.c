/* The options -o, -e, -O and --open, and writing the files that they name. */

#include "gprof-cli-output.h"

#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gprof-cli-open.h"

#define STANDARD_OUTPUT "-"

struct _GprofCliOutput
{
  GStrv paths;
  char *exporter;
  GStrv assignments;
  gboolean open;
  GOptionEntry entries[5];
  /* Of GprofOutput, and the name that the user gave each. */
  GArray *targets;
  GPtrArray *names;
};

static GprofOutput *
get_target (GprofCliOutput *self, guint index)
{
  return &g_array_index (self->targets, GprofOutput, index);
}

GprofCliOutput *
gprof_cli_output_new (void)
{
  GprofCliOutput *self = g_new0 (GprofCliOutput, 1);
  const GOptionEntry entries[G_N_ELEMENTS (self->entries)] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->paths,
      N_ ("Write to FILE, whose suffix chooses the format; - is standard output; may be repeated"),
      N_ ("FILE") },
    { "exporter", 'e', 0, G_OPTION_ARG_STRING, &self->exporter,
      N_ ("Use this format, whatever the suffix; see “gprofctl exporters”"), N_ ("EXPORTER") },
    { "option", 'O', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->assignments,
      N_ ("Set an exporter’s option; may be repeated"), N_ ("KEY=VALUE") },
    { "open", 0, 0, G_OPTION_ARG_NONE, &self->open, N_ ("Open the first file in a viewer") },
  };

  memcpy (self->entries, entries, sizeof entries);
  self->targets = g_array_new (FALSE, FALSE, sizeof (GprofOutput));
  g_array_set_clear_func (self->targets, (GDestroyNotify) gprof_output_clear);
  self->names = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
gprof_cli_output_free (GprofCliOutput *self)
{
  g_strfreev (self->paths);
  g_free (self->exporter);
  g_strfreev (self->assignments);
  g_array_unref (self->targets);
  g_ptr_array_unref (self->names);
  g_free (self);
}

const GOptionEntry *
gprof_cli_output_get_entries (GprofCliOutput *self)
{
  return self->entries;
}

gboolean
gprof_cli_output_is_requested (GprofCliOutput *self)
{
  return self->paths != NULL || self->exporter != NULL || self->assignments != NULL || self->open;
}

GStrv *
gprof_cli_output_get_paths (GprofCliOutput *self)
{
  return &self->paths;
}

gboolean
gprof_cli_output_has_exporter (GprofCliOutput *self)
{
  return self->exporter != NULL;
}

static gboolean
refuse (GError **error, const char *message, const char *argument)
{
  g_autofree char *shown = g_filename_display_name (argument);

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s: %s", shown, message);
  return FALSE;
}

static const GprofExporterInfo *
load_exporter (const char *name, GError **error)
{
  const GprofExporterInfo *info = gprof_load_exporter (name, error);

  if (info == NULL)
    {
      g_auto (GStrv) names = gprof_list_exporters ();

      gprof_cli_add_suggestion (error, name, (const char *const *) names);
    }
  return info;
}

static gboolean
add_target (GprofCliOutput *self, const char *path, GError **error)
{
  const GprofExporterInfo *info = load_exporter (self->exporter ?: gprof_choose_exporter (path), error);

  if (info == NULL)
    return FALSE;
  if (*path == '\0' || g_str_has_suffix (path, "/"))
    return refuse (error, _ ("this needs a file’s name"), "-o");

  GprofOutput added = g_str_equal (path, STANDARD_OUTPUT)
                          ? (GprofOutput){ .fd = STDOUT_FILENO, _ ("standard output") }
                          : gprof_output_for_path (path);
  g_array_append_val (self->targets, added);
  g_ptr_array_add (self->names, g_filename_display_name (path));

  GprofOutput *target = get_target (self, self->targets->len - 1);
  target->exporter = info->name;
  target->flags |= GPROF_SINK_PATIENT;

  for (guint i = 0; i + 1 < self->targets->len; i++)
    {
      const GprofOutput *other = get_target (self, i);

      if (other->file == target->file ||
          (other->file && target->file && g_file_equal (other->file, target->file)))
        return refuse (error, _ ("this output is named twice"), path);
    }

  return gprof_output_load (target, error) &&
         (target->file == NULL || gprof_sink_check_file (target->file, error));
}

static gboolean
any_target_has_option (GprofCliOutput *self, const char *key)
{
  for (guint i = 0; i < self->targets->len; i++)
    if (gprof_export_has_option (get_target (self, i)->export, key))
      return TRUE;
  return FALSE;
}

static gboolean
apply_options (GprofCliOutput *self, GprofOutput *target, GError **error)
{
  g_autoptr (GVariantDict) options = g_variant_dict_new (NULL);

  for (guint i = 0; self->assignments != NULL && self->assignments[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit (self->assignments[i], "=", 2);

      if (g_strv_length (parts) != 2 || !g_utf8_validate (self->assignments[i], -1, NULL))
        return refuse (error, _ ("-O takes KEY=VALUE, in UTF-8"), self->assignments[i]);

      /* A key that nobody has goes to the exporter all the same, which refuses it and lists its own. */
      if (gprof_export_has_option (target->export, parts[0]) || !any_target_has_option (self, parts[0]))
        g_variant_dict_insert (options, parts[0], "s", parts[1]);
    }

  target->options = g_variant_ref_sink (g_variant_dict_end (options));
  g_clear_pointer (&target->export, gprof_export_free);
  return gprof_output_load (target, error);
}

static const GprofOutput *
find_first_file (GprofCliOutput *self)
{
  for (guint i = 0; i < self->targets->len; i++)
    if (get_target (self, i)->file != NULL)
      return get_target (self, i);
  return NULL;
}

static gboolean
add_default_target (GprofCliOutput *self, const char *stem, GError **error)
{
  if (stem == NULL)
    {
      g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                           _ ("Say where to write, with -o FILE"));
      return FALSE;
    }

  const GprofExporterInfo *info = load_exporter (self->exporter ?: GPROF_DEFAULT_EXPORTER, error);
  if (info == NULL)
    return FALSE;

  g_autofree char *path = g_strconcat (stem, info->suffix, NULL);
  return add_target (self, path, error);
}

gboolean
gprof_cli_output_prepare (GprofCliOutput *self, const char *default_stem, GError **error)
{
  if (self->paths == NULL && !add_default_target (self, default_stem, error))
    return FALSE;
  for (guint i = 0; self->paths != NULL && self->paths[i] != NULL; i++)
    if (!add_target (self, self->paths[i], error))
      return FALSE;
  for (guint i = 0; i < self->targets->len; i++)
    if (!apply_options (self, get_target (self, i), error))
      return FALSE;

  return !self->open || find_first_file (self) != NULL ||
         refuse (error, _ ("this needs a file, not standard output"), "--open");
}

static gboolean
finish (GprofCliOutput *self, gboolean has_written_all, GError **error)
{
  const GError *failure = NULL;

  gprof_cli_clear_progress ();
  for (guint i = 0; i < self->targets->len; i++)
    {
      const GprofOutput *target = get_target (self, i);

      if (target->is_written && target->file != NULL)
        /* Translators: a file's name, then its format's. */
        gprof_cli_say (_ ("Wrote %s (%s)"), (char *) self->names->pdata[i], target->exporter);
      /* The last is the caller's to print. */
      if (target->error != NULL && failure != NULL)
        gprof_cli_say ("%s", failure->message);
      failure = target->error ?: failure;
    }
  return has_written_all &&
         (!self->open || gprof_cli_open_in_viewer (g_file_peek_path (find_first_file (self)->file), error));
}

gboolean
gprof_cli_output_write (GprofCliOutput *self, GprofProfile *profile, GError **error)
{
  return finish (
      self,
      gprof_save_profile (profile, get_target (self, 0), self->targets->len, gprof_cli_get_monitor (), error),
      error);
}

gboolean
gprof_cli_output_save (GprofCliOutput *self, GprofRecording *recording, GprofSaveOptions options,
                       GError **error)
{
  options.outputs = get_target (self, 0);
  options.n_outputs = self->targets->len;

  g_autoptr (GprofProfile) profile =
      gprof_save_recording (recording, &options, gprof_cli_get_monitor (), error);
  return finish (self, profile != NULL, error);
}

const char *
gprof_cli_output_get_only_exporter (GprofCliOutput *self, GVariantDict *options)
{
  const GprofOutput *target = get_target (self, 0);
  GVariantIter iter;
  const char *key;
  GVariant *value;

  if (self->targets->len > 1)
    return NULL;
  g_variant_iter_init (&iter, target->options);
  while (g_variant_iter_loop (&iter, "{&sv}", &key, &value))
    g_variant_dict_insert_value (options, key, value);
  return gprof_export_get_info (target->export)->name;
}

gboolean
gprof_cli_output_copy (GprofCliOutput *self, GInputStream *exported, GError **error)
{
  GprofOutput *target = get_target (self, 0);

  target->is_written = gprof_output_open (target, NULL, error) &&
                       g_output_stream_splice (gprof_sink_get_stream (target->sink), exported,
                                               G_OUTPUT_STREAM_SPLICE_NONE, NULL, error) >= 0 &&
                       gprof_sink_commit (target->sink, error);
  g_clear_pointer (&target->sink, gprof_sink_free);
  return finish (self, target->is_written, error);
}
