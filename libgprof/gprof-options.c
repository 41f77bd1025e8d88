/* Reads the options of a start. */

#include "gprof-options-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "gprof-paths-private.h"
#include "recorder/gprof-probes.h"

#define EXCERPT_LENGTH 80

gboolean
gprof_check_failure (GprofFailure failure, int code, GError **error)
{
  if (failure.message == NULL)
    return TRUE;

  gprof_private_init_i18n ();
  if (failure.error != 0)
    g_set_error (error, GPROF_ERROR, code, "%s (%s)", _ (failure.message), g_strerror (failure.error));
  else
    g_set_error_literal (error, GPROF_ERROR, code, _ (failure.message));
  return FALSE;
}

static char *
make_excerpt (const char *text)
{
  return g_utf8_make_valid (text, strnlen (text, EXCERPT_LENGTH));
}

gboolean
gprof_private_parse_setting (GprofSettings *settings, GprofSetting setting, const char *text, GError **error)
{
  const char *fault = gprof_settings_parse (settings, setting, text);

  if (fault == NULL)
    return TRUE;

  g_autofree char *excerpt = make_excerpt (text);
  gprof_private_init_i18n ();
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, _ ("Cannot use “%s” for %s: %s"), excerpt,
               gprof_setting_get_name (setting), _ (fault));
  return FALSE;
}

char *
gprof_format_probes (guint32 probes)
{
  GString *text = g_string_new (NULL);
  guint32 changed = probes ^ gprof_probes_get_defaults ();

  for (GprofProbeId id = 0; id < GPROF_N_PROBES; id++)
    if ((changed >> id & 1) != 0)
      g_string_append_printf (text, "%s%s%s", text->len > 0 ? "," : "", (probes >> id & 1) != 0 ? "" : "-",
                              gprof_probe_get_name (id));
  return g_string_free (text, FALSE);
}

static gboolean
parse_option (GprofSettings *settings, const char *name, GVariant *value, GError **error)
{
  const char *type = g_variant_get_type_string (value);
  GprofSetting setting = 0;

  while (setting < GPROF_N_SETTINGS && !g_str_equal (name, gprof_setting_get_name (setting)))
    setting++;

  g_autofree char *excerpt = make_excerpt (name);
  if (setting == GPROF_N_SETTINGS)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                 _ ("There is no option “%s”. Known options: %s"), excerpt,
                 "interval, buffer-size, tick, stall, probes, heap, heap-interval, mode");
  else if (*type == 's')
    return gprof_private_parse_setting (settings, setting, g_variant_get_string (value, NULL), error);
  else if (*type == 'b' && setting == GPROF_SETTING_HEAP)
    return gprof_private_parse_setting (settings, setting, g_variant_get_boolean (value) ? "1" : "0", error);
  else if (strchr ("nqiuxt", *type) == NULL)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION,
                 _ ("The option “%s” takes text or a whole number"), excerpt);
  else
    {
      g_autofree char *number = g_variant_print (value, FALSE);
      g_autofree char *text = g_strconcat (
          number, setting == GPROF_SETTING_INTERVAL || setting == GPROF_SETTING_STALL ? "us" : "", NULL);

      return gprof_private_parse_setting (settings, setting, text, error);
    }
  return FALSE;
}

gboolean
gprof_parse_start_options (GprofSettings *settings, GVariant *options, GError **error)
{
  gprof_private_init_i18n ();
  for (gsize i = 0; options != NULL && i < g_variant_n_children (options); i++)
    {
      g_autoptr (GVariant) value = NULL;
      const char *name;

      g_variant_get_child (options, i, "{&sv}", &name, &value);
      if (!parse_option (settings, name, value, error))
        return FALSE;
    }
  return TRUE;
}
