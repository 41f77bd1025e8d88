/* The JSON that commands print: the exporters' writer, with a line for each value. */

#include "gprof-json-out-private.h"

static GprofWriter *
open_writer (void)
{
  GprofWriter *json = gprof_writer_new (g_memory_output_stream_new_resizable (), NULL);

  json->keeps_less_than = TRUE;
  return json;
}

static char *
close_writer (GprofWriter *json)
{
  g_autoptr (GMemoryOutputStream) stream = G_MEMORY_OUTPUT_STREAM (json->stream);
  GString *text = g_string_new (NULL);
  int depth = 0;

  gprof_write_char (json, '\0');
  gprof_writer_finish (json, NULL);
  for (const char *next = g_memory_output_stream_get_data (stream), *end; *next != '\0'; next = end)
    {
      gboolean opens = *next == '{' || *next == '[';

      end = next + 1;
      if (*next == '"')
        while (*end++ != '"')
          end += end[-1] == '\\';
      if (opens && (*end == '}' || *end == ']'))
        g_string_append_len (text, next, ++end - next);
      else if (opens || *next == ',')
        g_string_append_printf (text, "%c\n%*s", *next, 2 * (depth += opens), "");
      else if (*next == '}' || *next == ']')
        g_string_append_printf (text, "\n%*s%c", 2 * --depth, "", *next);
      else if (*next == ':')
        g_string_append (text, " : ");
      else
        g_string_append_len (text, next, end - next);
    }
  return g_string_free (g_string_append_c (text, '\n'), FALSE);
}

GprofWriter *
gprof_json_new (const char *format, int version)
{
  GprofWriter *json = open_writer ();

  put_json (json, NULL, "{");
  put_text (json, "format", format);
  put_integer (json, "version", version);
  return json;
}

char *
gprof_json_finish (GprofWriter *json)
{
  end_object (json);
  return close_writer (json);
}

static void
put_variant (GprofWriter *json, GVariant *value)
{
  const char *type = g_variant_get_type_string (value);

  if (strchr ("sog", *type) != NULL)
    put_text (json, NULL, g_variant_get_string (value, NULL));
  else if (*type == 'd')
    put_number (json, NULL, g_variant_get_double (value));
  else if (*type == 'y')
    put_integer (json, NULL, g_variant_get_byte (value));
  else if (!g_variant_is_container (value))
    {
      g_autofree char *text = g_variant_print (value, FALSE);

      put_json (json, NULL, text);
    }
  else if (*type == 'v')
    {
      g_autoptr (GVariant) child = g_variant_get_variant (value);

      put_variant (json, child);
    }
  else
    {
      gboolean is_object = g_str_has_prefix (type, "a{s");

      put_json (json, NULL, is_object ? "{" : "[");
      for (gsize i = 0; i < g_variant_n_children (value); i++)
        {
          g_autoptr (GVariant) child = NULL;
          const char *key;

          if (is_object)
            {
              g_variant_get_child (value, i, "{&s@*}", &key, &child);
              put_text_key (json, key);
            }
          else
            child = g_variant_get_child_value (value, i);
          put_variant (json, child);
        }
      gprof_write_char (json, is_object ? '}' : ']');
    }
}

char *
gprof_variant_json (GVariant *value)
{
  GprofWriter *json = open_writer ();

  put_variant (json, value);
  return close_writer (json);
}
