/* Checks JSON's size and depth before json-glib sees it. */

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "gprof-json-private.h"

#define MAX_DEPTH 32
#define LONG_ARRAY_BYTES 16384

/* Each function moves past what it names, or returns FALSE with NEXT at the first byte that does not fit. */
typedef struct
{
  const char *next;
  guint depth;
  /* The first byte that is not UTF-8, if any. */
  const char *not_utf8;
  GHashTable *array_ends;
} Scanner;

static inline gboolean
take (Scanner *self, char character)
{
  if (*self->next != character)
    return FALSE;
  self->next++;
  return TRUE;
}

static void
skip_space (Scanner *self)
{
  self->next = gprof_json_skip_space (self->next);
}

static gboolean
take_punctuation (Scanner *self, char character)
{
  skip_space (self);
  return take (self, character);
}

static gboolean
take_word (Scanner *self, const char *word)
{
  while (*word != '\0' && take (self, *word))
    word++;
  return *word == '\0';
}

/* Loops over bytes keep their place in a local, which no byte can alias. */
static inline gboolean
take_digits (Scanner *self)
{
  const char *first = self->next, *next = first;

  while (*next >= '0' && *next <= '9')
    next++;
  self->next = next;
  return next > first;
}

static inline gboolean
take_number (Scanner *self)
{
  take (self, '-');
  if (!take (self, '0') && !take_digits (self))
    return FALSE;
  if (take (self, '.') && !take_digits (self))
    return FALSE;
  if (!take (self, 'e') && !take (self, 'E'))
    return TRUE;
  if (!take (self, '+'))
    take (self, '-');
  return take_digits (self);
}

static gboolean
take_escape (Scanner *self)
{
  if (!take (self, 'u'))
    return *self->next != '\0' && strchr ("\"\\/bfnrt", *self->next) != NULL && take (self, *self->next);

  for (int i = 0; i < 4; i++, self->next++)
    if (!g_ascii_isxdigit (*self->next))
      return FALSE;
  return TRUE;
}

static gboolean
take_string (Scanner *self)
{
  if (!take_punctuation (self, '"'))
    return FALSE;

  const char *first = self->next, *invalid;
  guchar bits = 0;
  for (;;)
    {
      const guchar *next = (const guchar *) self->next;

      while (*next >= ' ' && *next != '"' && *next != '\\')
        bits |= *next++;
      self->next = (const char *) next;
      if (take (self, '"'))
        break;
      if (!take (self, '\\') || !take_escape (self))
        return FALSE;
    }
  if (bits >= 0x80 && self->not_utf8 == NULL && !g_utf8_validate_len (first, self->next - first, &invalid))
    self->not_utf8 = invalid;
  return TRUE;
}

static inline gboolean take_value (Scanner *self);

static gboolean
take_container (Scanner *self, char closer)
{
  if (++self->depth > MAX_DEPTH)
    return FALSE;

  const char *first = self->next++;
  for (gboolean is_first = TRUE; !take_punctuation (self, closer); is_first = FALSE)
    if ((!is_first && !take (self, ',')) ||
        (closer == '}' && (!take_string (self) || !take_punctuation (self, ':'))) || !take_value (self))
      return FALSE;
  self->depth--;
  if (closer == ']' && self->next - first >= LONG_ARRAY_BYTES)
    g_hash_table_insert (self->array_ends, (gpointer) first, (gpointer) self->next);
  return TRUE;
}

static inline __attribute__ ((always_inline)) gboolean
take_value (Scanner *self)
{
  skip_space (self);
  switch (*self->next)
    {
    case '{':
      return take_container (self, '}');
    case '[':
      return take_container (self, ']');
    case '"':
      return take_string (self);
    case 't':
      return take_word (self, "true");
    case 'f':
      return take_word (self, "false");
    case 'n':
      return take_word (self, "null");
    default:
      return take_number (self);
    }
}

static char *
describe_position (const char *text, const char *position)
{
  const char *line_start = text;
  guint line = 1;

  for (const char *newline; (newline = memchr (line_start, '\n', position - line_start)) != NULL; line++)
    line_start = newline + 1;
  return g_strdup_printf (_ ("line %u, byte %u"), line, (guint) (position - line_start + 1));
}

gboolean
gprof_json_check (const char *text, gsize length, GHashTable *array_ends, GError **error)
{
  Scanner scanner = { text, .array_ends = array_ends };
  const char *end = text + length;

  skip_space (&scanner);
  if (scanner.next == end || (*scanner.next != '{' && *scanner.next != '['))
    {
      g_set_error_literal (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE,
                           scanner.next == end
                               ? _ ("The file is empty")
                               : _ ("This is not JSON. Only the gecko exporter’s files can be read."));
      return FALSE;
    }

  gboolean is_whole = take_value (&scanner);
  if (is_whole)
    skip_space (&scanner);
  gboolean is_json = is_whole && scanner.next == end;
  if (is_json && scanner.not_utf8 == NULL)
    return TRUE;

  g_autofree char *position = describe_position (text, is_json ? scanner.not_utf8 : scanner.next);
  if (scanner.depth > MAX_DEPTH)
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_LIMIT,
                 _ ("The JSON is nested deeper than the limit of %d levels, at %s"), MAX_DEPTH, position);
  else
    g_set_error (error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE,
                 is_json               ? _ ("The text is not UTF-8, at %s")
                 : is_whole            ? _ ("More text follows the profile, at %s")
                 : scanner.next == end ? _ ("The file is truncated: its JSON ends too soon, at %s")
                                       : _ ("The JSON is invalid at %s"),
                 position);
  return FALSE;
}
