#include "gprof-json-out-private.h"

#include <math.h>

#include "gprof-page-private.h"

JsonBuilder *
gprof_json_new (const char *format, int version)
{
  JsonBuilder *json = json_builder_begin_object (json_builder_new ());

  gprof_json_add_string (json, "format", format);
  gprof_json_add_integer (json, "version", version);
  return json;
}

char *
gprof_json_finish (JsonBuilder *json)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json_builder_end_object (json));
  g_autofree char *text = json_to_string (root, TRUE);
  GString *safe = g_string_new (NULL);

  /* json-glib leaves U+001F, the C1 controls and the marks of direction as they are. Only strings hold them.
   */
  for (const char *next = text; *next != '\0'; next = g_utf8_next_char (next))
    {
      gunichar character = g_utf8_get_char (next);

      if (character != '\n' && gprof_unichar_is_unsafe (character))
        g_string_append_printf (safe, "\\u%04x", character);
      else
        g_string_append_unichar (safe, character);
    }
  g_object_unref (json);
  return g_string_free (g_string_append_c (safe, '\n'), FALSE);
}

static JsonBuilder *
name (JsonBuilder *json, const char *key)
{
  return key != NULL ? json_builder_set_member_name (json, key) : json;
}

void
gprof_json_begin_object (JsonBuilder *json, const char *key)
{
  json_builder_begin_object (name (json, key));
}

void
gprof_json_begin_array (JsonBuilder *json, const char *key)
{
  json_builder_begin_array (name (json, key));
}

void
gprof_json_add_integer (JsonBuilder *json, const char *key, gint64 value)
{
  json_builder_add_int_value (name (json, key), value);
}

void
gprof_json_add_boolean (JsonBuilder *json, const char *key, gboolean value)
{
  json_builder_add_boolean_value (name (json, key), value);
}

void
gprof_json_add_string (JsonBuilder *json, const char *key, const char *value)
{
  if (value == NULL)
    json_builder_add_null_value (name (json, key));
  else
    {
      g_autofree char *valid = g_utf8_make_valid (value, -1);

      json_builder_add_string_value (name (json, key), valid);
    }
}

void
gprof_json_add_number (JsonBuilder *json, const char *key, double value)
{
  if (!isfinite (value))
    json_builder_add_null_value (name (json, key));
  /* json-glib 1.6 appends “.0” to whatever has no point, and 1e-20 is then no number. */
  else if (fabs (value) < 1e-12 || (fabs (value) < 1e18 && value == rint (value)))
    gprof_json_add_integer (json, key, (gint64) value);
  else
    json_builder_add_double_value (name (json, key), value);
}

void
gprof_json_add_milliseconds (JsonBuilder *json, const char *key, double nanoseconds)
{
  gprof_json_add_number (json, key, nanoseconds / 1e6);
}
