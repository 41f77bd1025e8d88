/* Makes a profile's text safe to show, for the report and for exporters. */

#include "gprof-text.h"

/**
 * gprof_unichar_is_unsafe:
 * @character: a character
 *
 * Tells whether a terminal or a viewer would obey @character rather than show it: a control character, a mark
 * of direction, or a line or paragraph separator.
 *
 * Returns: whether to escape it
 * Since: 1.1
 */
gboolean
gprof_unichar_is_unsafe (gunichar character)
{
  return g_unichar_iscntrl (character) || character == 0x061c || character == 0x200e || character == 0x200f ||
         (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

/**
 * gprof_escape_text:
 * @text: any text; bytes that are not UTF-8 become U+FFFD
 * @separators: ASCII characters to escape as well, such as those that a format reserves
 *
 * Makes one printable line of @text. Each unsafe character or separator is written as a backslash, then `x`
 * and two hexadecimal digits or `u` and four.
 *
 * Returns: (transfer full): the escaped copy
 * Since: 1.1
 */
char *
gprof_escape_text (const char *text, const char *separators)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *escaped = g_string_new (NULL);

  for (const char *next = valid; *next != '\0'; next = g_utf8_next_char (next))
    {
      gunichar character = g_utf8_get_char (next);

      if (gprof_unichar_is_unsafe (character) || strchr (separators, *next) != NULL)
        g_string_append_printf (escaped, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
      else
        g_string_append_unichar (escaped, character);
    }
  return g_string_free (escaped, FALSE);
}
