/* The options -o, -e, -O and --open, and writing the files that they name. */

#include "gprof-cli-output.h"

#include <unistd.h>

#include "gather/export/gprof-plugins-private.h"
#include "gather/export/gprof-sink-private.h"
#include "gprof-cli-open.h"

#define STANDARD_OUTPUT "-"

typedef struct
{
  char *path;
  /* NULL for standard output. */
  GFile *file;
  GprofSinkFlags flags;
  GVariant *options;
  GprofExport *export;
} Target;

struct _GprofCliOutput
{
  GStrv paths;
  char *exporter;
  GStrv assignments;
  gboolean open;
  GOptionEntry entries[5];
  GPtrArray *targets;
};

static void
target_free (gpointer data)
{
  Target *target = data;

  g_free (target->path);
  g_clear_object (&target->file);
  g_clear_pointer (&target->options, g_variant_unref);
  g_clear_pointer (&target->export, gprof_export_free);
  g_free (target);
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
  self->targets = g_ptr_array_new_with_free_func (target_free);
  return self;
}

void
gprof_cli_output_free (GprofCliOutput *self)
{
  g_strfreev (self->paths);
  g_free (self->exporter);
  g_strfreev (self->assignments);
  g_ptr_array_unref (self->targets);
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

  Target *target = g_new0 (Target, 1);
  g_ptr_array_add (self->targets, target);
  target->path = g_strdup (path);
  target->file = g_str_equal (path, STANDARD_OUTPUT) ? NULL : gprof_local_file_new (path);
  target->flags = GPROF_SINK_PATIENT;
  if (gprof_is_compressed_name (path))
    target->flags |= GPROF_SINK_COMPRESS;

  for (guint i = 0; i + 1 < self->targets->len; i++)
    {
      const Target *other = g_ptr_array_index (self->targets, i);

      if (other->file == target->file ||
          (other->file && target->file && g_file_equal (other->file, target->file)))
        return refuse (error, _ ("this output is named twice"), path);
    }

  target->export = gprof_export_new (info->name, NULL, error);
  return target->export != NULL && (target->file == NULL || gprof_sink_check_file (target->file, error));
}

static gboolean
any_target_has_option (GprofCliOutput *self, const char *key)
{
  for (guint i = 0; i < self->targets->len; i++)
    if (gprof_export_has_option (((Target *) g_ptr_array_index (self->targets, i))->export, key))
      return TRUE;
  return FALSE;
}

static gboolean
apply_options (GprofCliOutput *self, Target *target, GError **error)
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
  GprofExport *export =
      gprof_export_new (gprof_export_get_info (target->export)->name, target->options, error);
  if (export == NULL)
    return FALSE;
  gprof_export_free (target->export);
  target->export = export;
  return TRUE;
}

static const Target *
find_first_file (GprofCliOutput *self)
{
  for (guint i = 0; i < self->targets->len; i++)
    if (((Target *) g_ptr_array_index (self->targets, i))->file != NULL)
      return g_ptr_array_index (self->targets, i);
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
    if (!apply_options (self, g_ptr_array_index (self->targets, i), error))
      return FALSE;

  return !self->open || find_first_file (self) != NULL ||
         refuse (error, _ ("this needs a file, not standard output"), "--open");
}

static GprofSink *
open_target (const Target *target, GError **error)
{
  return target->file != NULL
             ? gprof_sink_new_for_file (target->file, target->flags, NULL, error)
             : gprof_sink_new_for_fd (STDOUT_FILENO, _ ("standard output"), target->flags, NULL, error);
}

static void
announce (const Target *target)
{
  g_autofree char *shown = g_filename_display_name (target->path);

  gprof_cli_clear_progress ();
  if (target->file != NULL)
    /* Translators: a file's name, then its format's. */
    gprof_cli_say (_ ("Wrote %s (%s)"), shown, gprof_export_get_info (target->export)->name);
}

static gboolean
open_if_asked (GprofCliOutput *self, GError **error)
{
  return !self->open || gprof_cli_open_in_viewer (g_file_peek_path (find_first_file (self)->file), error);
}

gboolean
gprof_cli_output_write (GprofCliOutput *self, GprofProfile *profile, GError **error)
{
  g_autoptr (GError) last_failure = NULL;

  for (guint i = 0; i < self->targets->len; i++)
    {
      const Target *target = g_ptr_array_index (self->targets, i);
      g_autoptr (GError) failure = NULL;
      g_autoptr (GprofSink) sink = open_target (target, &failure);

      if (sink != NULL &&
          gprof_sink_export (sink, target->export, profile, gprof_cli_get_monitor (), &failure))
        {
          announce (target);
          continue;
        }
      if (last_failure != NULL)
        gprof_cli_say ("%s", last_failure->message);
      g_clear_error (&last_failure);
      last_failure = g_steal_pointer (&failure);
    }

  if (last_failure == NULL)
    return open_if_asked (self, error);
  g_propagate_error (error, g_steal_pointer (&last_failure));
  return FALSE;
}

const char *
gprof_cli_output_get_only_exporter (GprofCliOutput *self, GVariantDict *options)
{
  const Target *target = g_ptr_array_index (self->targets, 0);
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
  const Target *target = g_ptr_array_index (self->targets, 0);
  g_autoptr (GprofSink) sink = open_target (target, error);

  if (sink == NULL ||
      g_output_stream_splice (gprof_sink_get_stream (sink), exported, G_OUTPUT_STREAM_SPLICE_NONE, NULL,
                              error) < 0 ||
      !gprof_sink_commit (sink, error))
    return FALSE;
  announce (target);
  return open_if_asked (self, error);
}
