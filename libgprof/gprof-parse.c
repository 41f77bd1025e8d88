/* Reads sizes and times as people type them, with errors as GError. */

#include "gprof-parse-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "gprof-paths-private.h"
#include "recorder/gprof-units.h"

static gboolean
check (const char *text, const char *fault, GError **error)
{
  if (fault == NULL)
    return TRUE;

  g_autofree char *excerpt = g_utf8_make_valid (text, strnlen (text, 80));
  gprof_private_init_i18n ();
  g_set_error (error, GPROF_ERROR, GPROF_ERROR_INVALID_OPTION, _ ("Cannot read “%s”: %s"), excerpt,
               _ (fault));
  return FALSE;
}

gboolean
gprof_private_parse_size (const char *text, guint64 *bytes, GError **error)
{
  return check (text, gprof_units_parse_size (text, bytes), error);
}

gboolean
gprof_private_parse_duration (const char *text, gint64 *nanoseconds, GError **error)
{
  return check (text, gprof_units_parse_duration (text, nanoseconds), error);
}
