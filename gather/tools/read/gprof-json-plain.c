/* Parses the plain values that a profile's columns are made of, without allocating. */

#include "gprof-json-plain-private.h"

/* So many digits fit in a gint64, and so many in a double. */
#define INTEGER_DIGITS 18
#define EXACT_DIGITS 15

static const char *
add_digits (const char *next, guint64 *digits)
{
  guint64 sum = *digits;

  for (; *next >= '0' && *next <= '9'; next++)
    sum = sum * 10 + (*next - '0');
  *digits = sum;
  return next;
}

static const char *
parse_number (const char *start, GprofJsonPlain *value)
{
  static const double powers[EXACT_DIGITS] = { 1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14 };
  gboolean is_negative = *start == '-';
  guint64 digits = 0;
  const char *point = add_digits (start + is_negative, &digits);
  const char *end = *point == '.' ? add_digits (point + 1, &digits) : point;
  gsize n_digits = end - start - is_negative - (end != point);
  gboolean has_exponent = *end == 'e' || *end == 'E';

  if (end == point && !has_exponent)
    {
      value->type = GPROF_JSON_INTEGER;
      value->integer = is_negative ? -digits : digits;
      return n_digits <= INTEGER_DIGITS ? end : NULL;
    }

  value->type = GPROF_JSON_FRACTION;
  if (has_exponent || n_digits > EXACT_DIGITS)
    value->fraction = g_ascii_strtod (start, (char **) &end);
  else /* Both sides are exact, so the quotient is rounded as strtod would. */
    value->fraction = (is_negative ? -(double) digits : (double) digits) / powers[end - point - 1];
  return end;
}

static const char *
parse_text (GprofJsonPlainStore *store, const char *next, const char **text)
{
  char *out = store->texts + store->n_bytes;

  *text = out;
  for (next++; out < store->texts + sizeof store->texts && *next != '\\'; *out++ = *next++)
    if (*next == '"')
      {
        *out++ = '\0';
        store->n_bytes = out - store->texts;
        return next + 1;
      }
  return NULL;
}

static const char *parse_value (GprofJsonPlainStore *store, const char *next, GprofJsonPlain *value);

static const char *
parse_object (GprofJsonPlainStore *store, const char *next, GprofJsonPlain *object)
{
  object->type = GPROF_JSON_OBJECT;
  object->last_member = NULL;
  for (next = gprof_json_skip_space (next + 1); *next != '}'; next = gprof_json_skip_space (next))
    {
      if (store->n_values == G_N_ELEMENTS (store->values))
        return NULL;

      GprofJsonPlain *member = &store->values[store->n_values++];
      member->previous = object->last_member;
      object->last_member = member;
      next = parse_text (store, gprof_json_skip_space (next + (*next == ',')), &member->key);
      if (next != NULL)
        next = parse_value (store, gprof_json_skip_space (gprof_json_skip_space (next) + 1), member);
      if (next == NULL)
        return NULL;
    }
  return next + 1;
}

static inline const char *
parse_value (GprofJsonPlainStore *store, const char *next, GprofJsonPlain *value)
{
  switch (*next)
    {
    case '[':
      return NULL;
    case '{':
      return parse_object (store, next, value);
    case '"':
      value->type = GPROF_JSON_TEXT;
      return parse_text (store, next, &value->text);
    case 'n':
      value->type = GPROF_JSON_NULL;
      return next + strlen ("null");
    case 't':
    case 'f':
      value->type = GPROF_JSON_BOOLEAN;
      value->integer = *next == 't';
      return next + (*next == 't' ? strlen ("true") : strlen ("false"));
    default:
      return parse_number (next, value);
    }
}

const char *
gprof_json_plain_parse (GprofJsonPlainStore *store, const char *next)
{
  store->n_values = 1;
  store->n_bytes = 0;
  return parse_value (store, next, store->values);
}

const GprofJsonPlain *
gprof_json_plain_find (const GprofJsonPlain *object, const char *key)
{
  const GprofJsonPlain *member = object->last_member;

  while (member != NULL && (*member->key != *key || strcmp (member->key, key) != 0))
    member = member->previous;
  return member;
}
