/* Markers with typed fields. */

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "gprof-markers-private.h"
#include "gprof-paths-private.h"

#define MAX_PAYLOADS 256

/* In the order of GprofFieldType. */
static const char *const type_names[] = { "integer", "float", "bytes", "duration", "string", "path" };

static GMutex declaring;
static GprofPayload payloads[MAX_PAYLOADS + 1];
static guint n_payloads;

static gboolean
is_plain_text (const char *text)
{
  return text != NULL && *text != '\0' && strpbrk (text, "\t\n") == NULL && g_utf8_validate (text, -1, NULL);
}

/* Returns what is wrong with the field, or NULL. */
static const char *
add_field (GString *schema, GString *letters, GHashTable *keys, const char *field)
{
  g_auto (GStrv) parts = g_strsplit (field, ":", 3);

  if (g_strv_length (parts) < 2 || !is_plain_text (g_strstrip (parts[0])) ||
      (parts[2] != NULL && !is_plain_text (g_strstrip (parts[2]))))
    return _ ("each field must be KEY:TYPE or KEY:TYPE:LABEL");
  if (!g_hash_table_add (keys, g_strdup (parts[0])))
    return _ ("two fields have the same key");

  g_strstrip (parts[1]);
  for (guint type = 0; type < G_N_ELEMENTS (type_names); type++)
    if (g_str_equal (parts[1], type_names[type]))
      {
        g_string_append_c (letters, GPROF_FIELD_LETTERS[type]);
        g_string_append_printf (schema, "\n%c%s\t%s", GPROF_FIELD_LETTERS[type], parts[0],
                                parts[2] ?: parts[0]);
        return NULL;
      }
  return _ ("a field’s type must be integer, float, bytes, duration, string or path");
}

static const char *
parse_fields (GString *schema, GString *letters, const char *fields)
{
  g_autoptr (GHashTable) keys = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (GStrv) list = g_strsplit (fields, ",", GPROF_MAX_FIELDS + 1);
  const char *fault = NULL;

  if (!is_plain_text (schema->str))
    return _ ("its name must be one line of UTF-8");
  for (guint i = 0; fault == NULL && list[i] != NULL; i++)
    fault =
        i < GPROF_MAX_FIELDS ? add_field (schema, letters, keys, list[i]) : _ ("it has more than 16 fields");
  return fault == NULL && schema->len > GPROF_MAX_TEXT ? _ ("its names are longer than 1,000 bytes in all")
                                                       : fault;
}

static guint
keep_payload (const char *schema, const char *letters)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&declaring);

  for (guint id = 1; id <= n_payloads; id++)
    if (g_str_equal (payloads[id].schema, schema))
      return id;
  if (n_payloads == MAX_PAYLOADS)
    return 0;
  payloads[n_payloads + 1] = (GprofPayload){ g_strdup (schema), g_strdup (letters) };
  return g_atomic_int_add (&n_payloads, 1) + 1;
}

/**
 * gprof_payload_declare:
 * @name: the payload's name
 * @fields: up to 16 fields with commas between them, each `KEY:TYPE` or `KEY:TYPE:LABEL`, as in
 *   `"file:path, size:bytes:Size read"`. A type is `integer`, `float`, `bytes`, `duration`, `string` or
 *   `path`.
 * @error: where to put an error
 *
 * Declares, for the life of the process, the typed values that some markers carry. Declaring the same again
 * gives the same result. There can be 256.
 *
 * Returns: what to pass to [func@Gprof.mark_values] or [func@Gprof.mark_variant]; 0 on error
 * Since: 1.0
 */
guint
gprof_payload_declare (const char *name, const char *fields, GError **error)
{
  g_autoptr (GString) schema = g_string_new (name);
  g_autoptr (GString) letters = g_string_new (NULL);

  gprof_private_init_i18n ();

  const char *fault = parse_fields (schema, letters, fields ?: "");
  guint id = fault == NULL ? keep_payload (schema->str, letters->str) : 0;
  if (id == 0)
    g_set_error (error, GPROF_ERROR, fault != NULL ? GPROF_ERROR_INVALID_OPTION : GPROF_ERROR_LIMIT,
                 _ ("Cannot declare the payload: %s"), fault ?: _ ("there are 256 already"));
  return id;
}

static const GprofPayload *
find_payload (guint id)
{
  return id - 1 < (guint) g_atomic_int_get (&n_payloads) ? &payloads[id] : NULL;
}

/**
 * gprof_mark_values: (skip)
 * @flags: whether it has a stack, and whether it begins an interval
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 * @payload: from [func@Gprof.payload_declare]; with 0, the marker has no values
 * @values: one for each field, in their order
 *
 * Writes a marker with typed values. Bindings use [func@Gprof.mark_variant].
 *
 * Returns: the interval that it begins, or 0
 * Since: 1.0
 */
guint64
gprof_mark_values (GprofMarkFlags flags, const char *category, const char *name, guint payload,
                   const GprofValue *values)
{
  return gprof_markers_write (flags, category, name, values != NULL ? find_payload (payload) : NULL, values,
                              GPROF_CALLER ());
}

static gboolean
read_value (GVariant *variant, char letter, GprofValue *value)
{
  gboolean is_text = letter == 's' || letter == 'p';
  gint64 integer;

  switch (g_variant_classify (variant))
    {
    case G_VARIANT_CLASS_STRING:
      value->text = g_variant_get_string (variant, NULL);
      return is_text;
    case G_VARIANT_CLASS_DOUBLE:
      value->number = g_variant_get_double (variant);
      return letter == 'f';
    case G_VARIANT_CLASS_INT32:
      integer = g_variant_get_int32 (variant);
      break;
    case G_VARIANT_CLASS_UINT32:
      integer = g_variant_get_uint32 (variant);
      break;
    case G_VARIANT_CLASS_INT64:
      integer = g_variant_get_int64 (variant);
      break;
    case G_VARIANT_CLASS_UINT64:
      integer = MIN (g_variant_get_uint64 (variant), G_MAXINT64);
      break;
    default:
      return FALSE;
    }

  *value = letter == 'f' ? (GprofValue){ .number = integer } : (GprofValue){ .integer = integer };
  return !is_text;
}

static gboolean
read_values (GVariant *tuple, const GprofPayload *payload, GprofValue *values)
{
  if (!g_variant_is_of_type (tuple, G_VARIANT_TYPE_TUPLE) ||
      g_variant_n_children (tuple) != strlen (payload->letters))
    return FALSE;

  for (guint i = 0; payload->letters[i] != '\0'; i++)
    {
      /* Its text lives as long as the tuple. */
      g_autoptr (GVariant) child = g_variant_get_child_value (tuple, i);

      if (!read_value (child, payload->letters[i], &values[i]))
        return FALSE;
    }
  return TRUE;
}

/**
 * gprof_mark_variant:
 * @flags: whether it has a stack, and whether it begins an interval
 * @category: (nullable): what groups the marker in a viewer
 * @name: (nullable): its name
 * @payload: from [func@Gprof.payload_declare]
 * @values: a tuple with a string, a double or a 32- or 64-bit integer for each field; a floating one is
 *   consumed
 *
 * Writes a marker with typed values. If they do not fit the payload, the marker has a text that says so
 * instead.
 *
 * Returns: the interval that it begins, or 0
 * Since: 1.0
 */
guint64
gprof_mark_variant (GprofMarkFlags flags, const char *category, const char *name, guint payload,
                    GVariant *values)
{
  g_return_val_if_fail (values != NULL, 0);

  g_autoptr (GVariant) tuple = g_variant_ref_sink (values);
  const GprofPayload *declared = find_payload (payload);
  GprofValue read[GPROF_MAX_FIELDS];

  if (declared == NULL || !read_values (tuple, declared, read))
    {
      declared = &gprof_message_payload;
      read[0].text = "[the values do not fit the payload]";
    }
  return gprof_markers_write (flags, category, name, declared, read, GPROF_CALLER ());
}
