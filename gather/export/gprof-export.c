/* One run of an exporter: its options, progress and cancellation. */

#include "gprof-export-private.h"

#include <glib/gi18n-lib.h>

#include "gather/profile/gprof-array-private.h"
#include "gather/profile/gprof-redact-private.h"
#include "gather/profile/gprof-releases-private.h"
#include "gprof-error.h"
#include "gprof-plugins-private.h"

struct _GprofExport
{
  const GprofExporterInfo *info;
  GHashTable *values;
  const GprofMonitor *monitor;
};

static const GprofExporterOption common_options[] = {
  { "redact", GPROF_OPTION_BOOLEAN, "false", NULL,
    N_ ("Leave out arguments, home paths, the host name and marker text") },
  { NULL },
};

static GVariant *
convert_text (const GprofExporterOption *option, const char *text)
{
  static const char *const yes[] = { "true", "yes", "on", "1", NULL };
  static const char *const no[] = { "false", "no", "off", "0", NULL };
  gint64 number;

  if (option->type == GPROF_OPTION_BOOLEAN)
    {
      g_autofree char *word = g_ascii_strdown (text, -1);

      return g_strv_contains (yes, word) || g_strv_contains (no, word)
                 ? g_variant_new_boolean (g_strv_contains (yes, word))
                 : NULL;
    }
  if (option->type == GPROF_OPTION_INTEGER)
    return g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &number, NULL)
               ? g_variant_new_int64 (number)
               : NULL;

  g_auto (GStrv) choices = option->choices != NULL ? g_strsplit (option->choices, "|", -1) : NULL;
  return choices == NULL || g_strv_contains ((const char *const *) choices, text)
             ? g_variant_new_string (text)
             : NULL;
}

GVariant *
gprof_option_convert (const GprofExporterOption *option, GVariant *value, GError **error)
{
  const char *type = g_variant_get_type_string (value);
  gboolean is_string = *type == 's';
  g_autofree char *text = is_string ? g_variant_dup_string (value, NULL) : g_variant_print (value, FALSE);
  gboolean type_fits = is_string || (option->type == GPROF_OPTION_BOOLEAN && *type == 'b') ||
                       (option->type == GPROF_OPTION_INTEGER && strchr ("nqiuxt", *type) != NULL);
  GVariant *converted = type_fits ? convert_text (option, text) : NULL;

  if (converted != NULL)
    return g_variant_ref_sink (converted);

  const char *wanted = option->type == GPROF_OPTION_BOOLEAN   ? _("true or false")
                       : option->type == GPROF_OPTION_INTEGER ? _("a whole number")
                                                              : option->choices ?: _("text");
  g_autofree char *excerpt = g_utf8_substring (text, 0, MIN (g_utf8_strlen (text, -1), 80));
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, _ ("The option “%s” takes %s, not “%s”"),
               option->name, wanted, excerpt);
  return NULL;
}

/* The common options, then the exporter's own; NULL after the last. */
static const GprofExporterOption *
get_option (GprofExport *self, gsize index)
{
  const gsize n_common = G_N_ELEMENTS (common_options) - 1;

  if (index < n_common)
    return &common_options[index];
  return self->info->options != NULL && self->info->options[index - n_common].name != NULL
             ? &self->info->options[index - n_common]
             : NULL;
}

static gboolean
store_option (GprofExport *self, const GprofExporterOption *option, GVariant *value, GError **error)
{
  GVariant *converted = gprof_option_convert (option, value, error);

  if (converted != NULL)
    g_hash_table_insert (self->values, (gpointer) option->name, converted);
  return converted != NULL;
}

static gboolean
set_option (GprofExport *self, const char *name, GVariant *value, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);
  const GprofExporterOption *option;

  for (gsize i = 0; (option = get_option (self, i)) != NULL; i++)
    {
      if (g_str_equal (option->name, name))
        return store_option (self, option, value, error);
      g_string_append_printf (known, "%s%s", known->len > 0 ? ", " : "", option->name);
    }

  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
               _ ("The exporter “%s” has no option “%s”. Its options: %s"), self->info->name, name,
               known->str);
  return FALSE;
}

/* Source text is read by the exporter, so taking it out of the profile would not keep it out of the file. */
static void
forbid_sources (GprofExport *self)
{
  GVariant *value = g_hash_table_lookup (self->values, "sources");

  if (value != NULL && g_variant_is_of_type (value, G_VARIANT_TYPE_BOOLEAN))
    g_hash_table_insert (self->values, "sources", g_variant_ref_sink (g_variant_new_boolean (FALSE)));
}

const GprofExporterOption *
gprof_get_common_options (void)
{
  return common_options;
}

GprofExport *
gprof_export_new (const char *exporter, GVariant *options, GError **error)
{
  const GprofExporterInfo *info = gprof_load_exporter (exporter, error);

  if (info == NULL)
    return NULL;

  g_autoptr (GprofExport) self = g_new0 (GprofExport, 1);
  self->info = info;
  self->values = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_variant_unref);

  for (gsize i = 0; get_option (self, i) != NULL; i++)
    {
      const GprofExporterOption *option = get_option (self, i);
      g_autoptr (GVariant) value = g_variant_ref_sink (g_variant_new_string (option->default_value));

      if (!set_option (self, option->name, value, error))
        return NULL;
    }

  for (gsize i = 0; options != NULL && i < g_variant_n_children (options); i++)
    {
      g_autoptr (GVariant) value = NULL;
      const char *name;

      g_variant_get_child (options, i, "{&sv}", &name, &value);
      if (!set_option (self, name, value, error))
        return NULL;
    }

  if (gprof_export_get_boolean (self, "redact"))
    forbid_sources (self);
  return g_steal_pointer (&self);
}

void
gprof_export_free (GprofExport *self)
{
  g_hash_table_unref (self->values);
  g_free (self);
}

const GprofExporterInfo *
gprof_export_get_info (GprofExport *self)
{
  return self->info;
}

gboolean
gprof_export_has_option (GprofExport *self, const char *name)
{
  return g_hash_table_contains (self->values, name);
}

/* Returns a reference to PROFILE as the plugin may see it, or NULL if memory is refused. */
static GprofProfile *
prepare_profile (GprofExport *self, GprofProfile *profile)
{
  g_autoptr (GprofProfile) shown =
      gprof_export_get_boolean (self, "redact") ? gprof_redact (profile) : g_object_ref (profile);
  guint release = gprof_exporter_get_minor_version (self->info);

  return shown != NULL && release < GPROF_MINOR_VERSION
             ? gprof_profile_for_release (shown, gprof_additions, release)
             : g_steal_pointer (&shown);
}

/* Generously, what an exporter takes from GLib for its tables of code and of markers. */
static gsize
estimate_memory (GprofProfile *profile)
{
  gsize size = (gsize) 128 * gprof_profile_get_stacks (profile)->length +
               (gsize) 512 * gprof_profile_get_n_frames (profile);

  for (guint32 i = 0; i < gprof_profile_get_n_threads (profile); i++)
    size += 512 + (gsize) 64 * gprof_profile_get_thread (profile, i)->n_markers;
  return size;
}

gboolean
gprof_export_run (GprofExport *self, GprofProfile *profile, GOutputStream *stream,
                  const GprofMonitor *monitor, GError **error)
{
  if (!gprof_check_memory (estimate_memory (profile), error))
    return FALSE;

  g_autoptr (GprofProfile) shown = prepare_profile (self, profile);
  g_autoptr (GError) failure = NULL;

  if (shown == NULL)
    return gprof_fail_for_memory (error) != NULL;

  self->monitor = monitor;
  gprof_export_set_progress (self, 0);
  gboolean written = self->info->write (shown, stream, self, &failure) && failure == NULL;
  if (written)
    gprof_export_set_progress (self, 1);
  self->monitor = NULL;

  if (written)
    return !g_cancellable_set_error_if_cancelled (gprof_monitor_get_cancellable (monitor), error);

  if (failure != NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  else
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_BAD_PLUGIN,
                 _ ("The exporter “%s” failed without saying why"), self->info->name);
  return FALSE;
}

/**
 * gprof_export_get_boolean:
 * @self: an export
 * @name: a boolean option that the exporter declares
 *
 * Gets an option.
 *
 * Returns: the given value, or the default
 * Since: 1.0
 */
gboolean
gprof_export_get_boolean (GprofExport *self, const char *name)
{
  g_return_val_if_fail (g_hash_table_contains (self->values, name), FALSE);

  return g_variant_get_boolean (g_hash_table_lookup (self->values, name));
}

/**
 * gprof_export_get_integer:
 * @self: an export
 * @name: an integer option that the exporter declares
 *
 * Gets an option.
 *
 * Returns: the given value, or the default
 * Since: 1.0
 */
gint64
gprof_export_get_integer (GprofExport *self, const char *name)
{
  g_return_val_if_fail (g_hash_table_contains (self->values, name), 0);

  return g_variant_get_int64 (g_hash_table_lookup (self->values, name));
}

/**
 * gprof_export_get_string:
 * @self: an export
 * @name: a string option that the exporter declares
 *
 * Gets an option.
 *
 * Returns: (transfer none): the given value, or the default
 * Since: 1.0
 */
const char *
gprof_export_get_string (GprofExport *self, const char *name)
{
  g_return_val_if_fail (g_hash_table_contains (self->values, name), "");

  return g_variant_get_string (g_hash_table_lookup (self->values, name), NULL);
}

/**
 * gprof_export_get_cancellable:
 * @self: an export
 *
 * Gets what to pass to every write, so that a cancelled capture ends soon.
 *
 * Returns: (transfer none) (nullable): the cancellable
 * Since: 1.0
 */
GCancellable *
gprof_export_get_cancellable (GprofExport *self)
{
  return gprof_monitor_get_cancellable (self->monitor);
}

/**
 * gprof_export_set_progress:
 * @self: an export
 * @fraction: how much is written, from 0 to 1
 *
 * Moves the user's progress bar.
 *
 * Since: 1.0
 */
void
gprof_export_set_progress (GprofExport *self, double fraction)
{
  gprof_monitor_progress (self->monitor, "export", fraction > 0 ? MIN (fraction, 1) : 0);
}

/**
 * gprof_export_warn:
 * @self: an export
 * @message: a translated sentence
 *
 * Tells whoever asked for the export of a problem that does not fail it.
 *
 * Since: 1.0
 */
void
gprof_export_warn (GprofExport *self, const char *message)
{
  g_return_if_fail (message != NULL);

  gprof_monitor_warn (self->monitor, message);
}
