/* Reads JSON of any size, by giving it to json-glib in pieces. */

#include "gprof-json-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "gprof-error.h"

/* The text has been checked, so none of the scanning here meets its end. */

static const char *
skip_string (const char *next)
{
  for (next++; *next != '"'; next++)
    next += *next == '\\';
  return next + 1;
}

static const char *
skip_array (const char *next)
{
  guint depth = 0;

  do
    {
      next += strcspn (next, "[]\"");
      if (*next == '"')
        next = skip_string (next);
      else
        depth += *next++ == '[' ? 1 : -1;
    }
  while (depth > 0);
  return next;
}

/* The UTF-16 unit that ESCAPE stands for, or -1 if it is not of the form \uXXXX. */
static int
read_unit (const char *escape)
{
  int unit = 0;

  if (escape[0] != '\\' || escape[1] != 'u')
    return -1;
  for (int i = 2; i < 6; i++)
    unit = unit << 4 | g_ascii_xdigit_value (escape[i]);
  return unit;
}

/* json-glib cuts a string at NUL, and aborts on half a surrogate pair. */
static void
repair_escapes (char *next)
{
  while ((next = strchr (next, '\\')) != NULL)
    {
      int unit = read_unit (next);

      if ((unit & ~0x3ff) == 0xd800 && (read_unit (next + 6) & ~0x3ff) == 0xdc00)
        next += 6;
      else if (unit == 0 || (unit & ~0x7ff) == 0xd800)
        memcpy (next + 2, (char[]){ 'f', 'f', 'f', 'd' }, 4);
      next += 2;
    }
}

/* json-glib wraps an integer that is past 64 bits, but reads it well as a fraction. */
static gboolean
would_wrap (const char *token, gsize length)
{
  static const char largest[] = "9223372036854775807";

  return length >= strlen (largest) && strspn (token, "0123456789") == length &&
         (length > strlen (largest) || memcmp (token, largest, length) > 0);
}

static gsize
measure_token (const char *next)
{
  if (*next == '"')
    return skip_string (next) - next;
  return g_ascii_isalnum (*next) ? strcspn (next, ",]} \t\r\n") : 1;
}

/* Copies the value at NEXT, with [OFFSET] in place of each array, and returns its end. */
static const char *
copy_value (GprofJson *self, const char *next, GString *piece)
{
  gsize start = piece->len;
  guint depth = 0, n_members = 0;

  for (; depth > 0 || (*next != ',' && *next != ']' && *next != '\0'); next = gprof_json_skip_space (next))
    {
      if (*next == '[')
        {
          g_string_append_printf (piece, "[%td]", next - self->text);
          next = g_hash_table_lookup (self->array_ends, next) ?: skip_array (next);
          continue;
        }

      gsize length = measure_token (next);
      depth += (*next == '{') - (*next == '}');
      n_members += *next == ':';
      if (n_members > GPROF_JSON_MAX_MEMBERS || piece->len - start + length > GPROF_JSON_MAX_VALUE_BYTES)
        {
          g_set_error (&self->error, GPROF_ERROR, GPROF_ERROR_LIMIT,
                       _ ("The value at byte %u is past the limit of %d members or %d MiB"),
                       (guint) (next - self->text), GPROF_JSON_MAX_MEMBERS, GPROF_JSON_MAX_VALUE_BYTES >> 20);
          return NULL;
        }

      g_string_append_len (piece, next, length);
      if (*next == '"')
        repair_escapes (piece->str + piece->len - length);
      else if (would_wrap (next, length))
        g_string_append (piece, ".0");
      next += length;
    }
  return next;
}

static void
add_progress (GprofJson *self, gsize n_bytes)
{
  gsize before = self->n_parsed;

  self->n_parsed += n_bytes;
  if (self->n_parsed >> 20 != before >> 20 &&
      !g_cancellable_set_error_if_cancelled (gprof_monitor_get_cancellable (self->monitor), &self->error))
    gprof_monitor_progress (self->monitor, "decode", MIN ((double) self->n_parsed / self->length, 1));
}

static JsonNode *
parse_piece (GprofJson *self, JsonParser *parser, const GString *piece)
{
  g_autoptr (GError) error = NULL;

  if (gprof_json_ok (self))
    add_progress (self, piece->len);
  if (!gprof_json_ok (self) ||
      g_cancellable_set_error_if_cancelled (gprof_monitor_get_cancellable (self->monitor), &self->error))
    return NULL;

  if (json_parser_load_from_data (parser, piece->str, piece->len, &error))
    return json_parser_get_root (parser);
  g_set_error (&self->error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE, _ ("The JSON cannot be parsed: %s"),
               error->message);
  return NULL;
}

GprofJsonValue
gprof_json_parse (GprofJson *self, JsonParser *parser)
{
  g_autoptr (GString) piece = g_string_new (NULL);

  self->array_ends = g_hash_table_new (NULL, NULL);
  g_object_set_data_full (G_OBJECT (parser), "gprof-array-ends", self->array_ends,
                          (GDestroyNotify) g_hash_table_unref);
  if (gprof_json_check (self->text, self->length, self->array_ends, &self->error))
    copy_value (self, self->text, piece);
  return (GprofJsonValue){ self, .node = parse_piece (self, parser, piece) };
}

static void
append_path (GString *path, const GprofJsonValue *value)
{
  if (value->parent == NULL)
    return;

  append_path (path, value->parent);
  if (value->key != NULL)
    g_string_append_printf (path, "%s%s", path->len > 0 ? "." : "", value->key);
  else
    g_string_append_printf (path, "[%u]", value->index);
}

char *
gprof_json_locate (GprofJsonValue value)
{
  GString *path = g_string_new (NULL);

  append_path (path, &value);
  return g_string_free (path, FALSE);
}

void
gprof_json_fail (GprofJsonValue value, const char *format, ...)
{
  va_list arguments;

  if (!gprof_json_ok (value.json))
    return;

  va_start (arguments, format);
  g_autofree char *problem = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *path = gprof_json_locate (value);
  g_set_error (&value.json->error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE,
               _ ("The profile is damaged at %s: %s"), path, problem);
}

static GprofJsonPlain
unpack_node (JsonNode *node)
{
  if (node == NULL)
    return (GprofJsonPlain){ GPROF_JSON_MISSING };

  switch (json_node_get_value_type (node))
    {
    case G_TYPE_BOOLEAN:
      return (GprofJsonPlain){ GPROF_JSON_BOOLEAN, .integer = json_node_get_boolean (node) };
    case G_TYPE_INT64:
      return (GprofJsonPlain){ GPROF_JSON_INTEGER, .integer = json_node_get_int (node) };
    case G_TYPE_DOUBLE:
      return (GprofJsonPlain){ GPROF_JSON_FRACTION, .fraction = json_node_get_double (node) };
    case G_TYPE_STRING:
      return (GprofJsonPlain){ GPROF_JSON_TEXT, .text = json_node_get_string (node) };
    default:
      return (GprofJsonPlain){ JSON_NODE_HOLDS_OBJECT (node)  ? GPROF_JSON_OBJECT
                               : JSON_NODE_HOLDS_ARRAY (node) ? GPROF_JSON_ARRAY
                                                              : GPROF_JSON_NULL };
    }
}

/* The type and the scalar, whoever parsed them. */
static inline GprofJsonPlain
unpack (GprofJsonValue value)
{
  return value.is_plain && value.plain != NULL ? *value.plain : unpack_node (value.node);
}

static inline gboolean
expect (GprofJsonValue value, gboolean fits, const char *problem)
{
  if (!fits)
    gprof_json_fail (value, "%s", value.node == NULL ? _ ("it is missing") : _ (problem));
  return gprof_json_ok (value.json);
}

gboolean
gprof_json_is_object (GprofJsonValue value)
{
  return unpack (value).type == GPROF_JSON_OBJECT;
}

gboolean
gprof_json_is_null (GprofJsonValue value)
{
  return unpack (value).type == GPROF_JSON_NULL;
}

gboolean
gprof_json_is_text (GprofJsonValue value)
{
  return unpack (value).type == GPROF_JSON_TEXT;
}

GprofJsonValue
gprof_json_member (const GprofJsonValue *object, const char *key)
{
  GprofJsonValue member = { object->json, .parent = object, key, .is_plain = object->is_plain };

  if (!expect (*object, gprof_json_is_object (*object), N_ ("it should be an object")))
    return member;
  if (object->is_plain)
    member.plain = gprof_json_plain_find (object->plain, key);
  else
    member.node = json_object_get_member (json_node_get_object (object->node), key);
  return member;
}

const char *
gprof_json_text (GprofJsonValue value)
{
  GprofJsonPlain plain = unpack (value);

  return expect (value, plain.type == GPROF_JSON_TEXT, N_ ("it should be text")) ? plain.text : "";
}

gboolean
gprof_json_boolean (GprofJsonValue value)
{
  GprofJsonPlain plain = unpack (value);

  return expect (value, plain.type == GPROF_JSON_BOOLEAN, N_ ("it should be true or false")) && plain.integer;
}

double
gprof_json_number (GprofJsonValue value)
{
  GprofJsonPlain plain = unpack (value);
  double number = plain.type == GPROF_JSON_INTEGER    ? (double) plain.integer
                  : plain.type == GPROF_JSON_FRACTION ? plain.fraction
                                                      : NAN;

  return expect (value, isfinite (number), N_ ("it should be a number")) ? number : 0;
}

static inline gboolean
get_integer (GprofJsonValue value, gint64 *integer)
{
  GprofJsonPlain plain = unpack (value);

  if (plain.type == GPROF_JSON_INTEGER)
    {
      *integer = plain.integer;
      return TRUE;
    }
  if (plain.type == GPROF_JSON_TEXT)
    return g_ascii_string_to_signed (plain.text, 10, G_MININT64, G_MAXINT64, integer, NULL);

  double number = plain.type == GPROF_JSON_FRACTION ? plain.fraction : NAN;
  if (number != trunc (number) || fabs (number) >= 0x1p63)
    return FALSE;
  *integer = number;
  return TRUE;
}

gint64
gprof_json_integer (GprofJsonValue value, gint64 min, gint64 max)
{
  gint64 integer = 0;

  if (expect (value, get_integer (value, &integer), N_ ("it should be a whole number")) &&
      (integer < min || integer > max))
    gprof_json_fail (value, _ ("%lld is out of range"), (long long) integer);
  return gprof_json_ok (value.json) ? integer : 0;
}

guint64
gprof_json_unsigned (GprofJsonValue value)
{
  guint64 integer;

  if (gprof_json_is_text (value) &&
      g_ascii_string_to_unsigned (unpack (value).text, 10, 0, G_MAXUINT64, &integer, NULL))
    return integer;
  return gprof_json_integer (value, 0, G_MAXINT64);
}

guint32
gprof_json_index (GprofJsonValue value, guint32 length)
{
  gint64 index = gprof_json_integer (value, G_MININT64, G_MAXINT64);

  if (index < 0 || index >= length)
    gprof_json_fail (value, _ ("the index %lld is out of range for a table of length %u"), (long long) index,
                     length);
  return gprof_json_ok (value.json) ? index : 0;
}

/* Milliseconds that were written as a string, with up to six decimals. */
static gboolean
parse_wide_milliseconds (const char *text, gint64 *nanoseconds)
{
  gsize n_whole = strcspn (text, ".");
  const char *decimals = text + n_whole + (text[n_whole] == '.');

  if (n_whole == 0 || n_whole > 20 || strlen (decimals) > 6)
    return FALSE;

  g_autofree char *digits =
      g_strdup_printf ("%.*s%s%s", (int) n_whole, text, decimals, &"000000"[strlen (decimals)]);
  return g_ascii_string_to_signed (digits, 10, G_MININT64, G_MAXINT64, nanoseconds, NULL);
}

gint64
gprof_json_milliseconds (GprofJsonValue value)
{
  gint64 nanoseconds;

  if (gprof_json_is_text (value) && parse_wide_milliseconds (unpack (value).text, &nanoseconds))
    return nanoseconds;

  /* In two parts, since one product would round again. */
  double whole;
  double fraction = modf (gprof_json_number (value), &whole);
  return expect (value, fabs (whole) < 9e12, N_ ("the time is out of range"))
             ? (gint64) whole * 1000000 + llround (fraction * 1e6)
             : 0;
}

GprofJsonCursor
gprof_json_cursor (const GprofJsonValue *object, const char *key)
{
  GprofJsonCursor self = { gprof_json_member (object, key), { object->json, .index = -1 } };

  if (expect (self.array, unpack (self.array).type == GPROF_JSON_ARRAY, N_ ("it should be an array")))
    {
      gint64 offset = json_array_get_int_element (json_node_get_array (self.array.node), 0);

      self.next = gprof_json_skip_space (object->json->text + offset + 1);
      self.store = g_new (GprofJsonPlainStore, 1);
    }
  return self;
}

/* Returns the end of the item at START. */
static G_GNUC_NO_INLINE const char *
parse_with_json_glib (GprofJsonCursor *self, const char *start)
{
  g_autoptr (GString) piece = g_string_new ("[");
  const char *end = copy_value (self->array.json, start, piece);

  g_string_append_c (piece, ']');
  if (self->parser == NULL)
    self->parser = json_parser_new ();

  JsonNode *root = parse_piece (self->array.json, self->parser, piece);
  self->item.node = root != NULL ? json_array_get_element (json_node_get_array (root), 0) : NULL;
  return end;
}

gboolean
gprof_json_cursor_next (GprofJsonCursor *self)
{
  GprofJson *json = self->array.json;

  self->item.node = NULL;
  self->item.parent = &self->array;
  self->item.index++;
  if (!gprof_json_ok (json) || *self->next == ']')
    return FALSE;

  const char *start = gprof_json_skip_space (self->next + (*self->next == ','));
  const char *end = gprof_json_plain_parse (self->store, start);
  self->item.is_plain = end != NULL;
  if (end != NULL)
    {
      self->item.plain = self->store->values;
      add_progress (json, end - self->next);
      self->next = gprof_json_skip_space (end);
    }
  else
    self->next = parse_with_json_glib (self, start);
  return gprof_json_ok (json);
}

void
gprof_json_cursor_clear (GprofJsonCursor *self)
{
  g_clear_object (&self->parser);
  g_clear_pointer (&self->store, g_free);
}

void
gprof_json_table_init (GprofJsonTable *self, GprofJsonValue table)
{
  self->table = table;
  self->n_columns = 0;
  self->n_rows_left = gprof_json_integer (gprof_json_member (&self->table, "length"), 0, G_MAXINT32);
}

const GprofJsonValue *
gprof_json_table_add_column (GprofJsonTable *self, const char *key)
{
  g_return_val_if_fail (self->n_columns < G_N_ELEMENTS (self->columns), NULL);

  self->columns[self->n_columns] = gprof_json_cursor (&self->table, key);
  return &self->columns[self->n_columns++].item;
}

gboolean
gprof_json_table_next (GprofJsonTable *self)
{
  gboolean has_row = self->n_rows_left > 0;

  self->n_rows_left -= has_row;
  for (guint i = 0; i < self->n_columns; i++)
    if (gprof_json_cursor_next (&self->columns[i]) != has_row)
      gprof_json_fail (self->columns[i].array, _ ("the column does not have its table’s length"));
  return has_row && gprof_json_ok (self->table.json);
}

void
gprof_json_table_clear (GprofJsonTable *self)
{
  for (guint i = 0; i < self->n_columns; i++)
    gprof_json_cursor_clear (&self->columns[i]);
}
