/* Reads the options that belong to a capture rather than to its exporter. */

#include "gprof-capture-options-private.h"

#include <glib/gi18n-lib.h>

#include "gather/export/gprof-export-private.h"
#include "gprof-error.h"
#include "libgprof/gprof-parse-private.h"

#define MAX_DURATION_HOURS 24

static gboolean
read_boolean (const char *name, GVariant *value, gboolean *result, GError **error)
{
  g_autoptr (GVariant) converted =
      gprof_option_convert (&(GprofExporterOption){ name, GPROF_OPTION_BOOLEAN }, value, error);

  if (converted != NULL)
    *result = g_variant_get_boolean (converted);
  return converted != NULL;
}

static gboolean
read_time (const char *name, GVariant *value, gint64 *nanoseconds, GError **error)
{
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
    {
      if (!gprof_private_parse_duration (g_variant_get_string (value, NULL), nanoseconds, error))
        return FALSE;
    }
  else
    {
      g_autoptr (GVariant) microseconds =
          gprof_option_convert (&(GprofExporterOption){ name, GPROF_OPTION_INTEGER }, value, NULL);

      if (microseconds == NULL ||
          __builtin_mul_overflow (g_variant_get_int64 (microseconds), 1000, nanoseconds))
        *nanoseconds = 0;
    }

  if (*nanoseconds <= 0)
    g_set_error (
        error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
        _ ("The option “%s” takes a time above zero, as text such as “10s” or in whole microseconds"), name);
  return *nanoseconds > 0;
}

static gboolean
read_option (GprofCaptureOptions *self, GVariantDict *others, const char *name, GVariant *value,
             GError **error)
{
  if (g_str_equal (name, "last"))
    return read_time (name, value, &self->last, error);
  if (g_str_equal (name, "duration"))
    return read_time (name, value, &self->duration, error);
  if (g_str_equal (name, "compress"))
    return read_boolean (name, value, &self->compress, error);
  if (g_str_equal (name, "debuginfod"))
    return read_boolean (name, value, &self->debuginfod, error);
  g_variant_dict_insert_value (others, name, value);
  return TRUE;
}

gboolean
gprof_capture_options_parse (GprofCaptureOptions *self, GVariant *options, GError **error)
{
  g_autoptr (GVariantDict) others = g_variant_dict_new (NULL);

  for (gsize i = 0; options != NULL && i < g_variant_n_children (options); i++)
    {
      g_autoptr (GVariant) value = NULL;
      const char *name;

      g_variant_get_child (options, i, "{&sv}", &name, &value);
      if (!read_option (self, others, name, value, error))
        return FALSE;
    }

  if (self->duration > MAX_DURATION_HOURS * G_TIME_SPAN_HOUR * 1000)
    {
      g_set_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT, _ ("The option “duration” is limited to %d hours"),
                   MAX_DURATION_HOURS);
      return FALSE;
    }
  self->for_exporter = g_variant_ref_sink (g_variant_dict_end (others));
  return TRUE;
}
