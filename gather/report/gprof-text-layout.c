/* Lays out text for people: paragraphs, tables, colours and quantities. */

#include "gprof-text-layout-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "gprof-text.h"
#include "libgprof/gprof-paths-private.h"

#define PARAGRAPH_WIDTH 96
#define MAX_CELL_WIDTH 52
#define MAX_COLUMNS 8

GprofText *
gprof_text_new (const GprofLayout *layout)
{
  GprofText *self = g_new0 (GprofText, 1);

  self->layout = *layout;
  self->text = g_string_new (NULL);
  self->scraps = g_string_chunk_new (4096);
  self->blocks = g_ptr_array_new_with_free_func (g_free);
  self->cells = g_ptr_array_new_with_free_func (g_free);
  self->row_styles = g_array_new (FALSE, FALSE, sizeof (GprofStyle));

  /* GLib decides at its first look-up whether the process is translated, which must not be in our locale. */
  gprof_private_init_i18n ();
  (void) !g_dgettext (GETTEXT_PACKAGE, "");
  if (!layout->is_translated)
    self->c_locale = newlocale (LC_ALL_MASK, "C", NULL);
  gprof_text_enter_locale (self);
  return self;
}

void
gprof_text_enter_locale (GprofText *self)
{
  if (self->c_locale != NULL)
    self->previous_locale = uselocale (self->c_locale);
}

void
gprof_text_leave_locale (GprofText *self)
{
  if (self->previous_locale != NULL)
    uselocale (g_steal_pointer (&self->previous_locale));
}

char *
gprof_text_finish (GprofText *self)
{
  char *text = g_string_free (self->text, FALSE);

  gprof_text_leave_locale (self);
  g_clear_pointer (&self->c_locale, freelocale);
  g_ptr_array_unref (self->blocks);
  g_string_chunk_free (self->scraps);
  g_ptr_array_unref (self->cells);
  g_array_unref (self->row_styles);
  g_free (self);
  return text;
}

static void
add_styled (GprofText *self, GprofStyle style, const char *safe_text)
{
  static const char *const codes[] = { [GPROF_STYLE_STRONG] = "1",
                                       [GPROF_STYLE_FAINT] = "2",
                                       [GPROF_STYLE_BAD] = "1;31",
                                       [GPROF_STYLE_GOOD] = "1;32" };

  if (self->layout.has_colour && style != GPROF_STYLE_PLAIN && *safe_text != '\0')
    g_string_append_printf (self->text, "\033[%sm%s\033[0m", codes[style], safe_text);
  else
    g_string_append (self->text, safe_text);
}

static void
add_spaces (GprofText *self, guint count)
{
  while (count-- > 0)
    g_string_append_c (self->text, ' ');
}

void
gprof_text_add (GprofText *self, GprofStyle style, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *escaped = gprof_escape_text (text, "");
  add_styled (self, style, escaped);
}

void
gprof_text_end_line (GprofText *self)
{
  while (self->text->len > 0 && self->text->str[self->text->len - 1] == ' ')
    g_string_truncate (self->text, self->text->len - 1);
  g_string_append_c (self->text, '\n');
}

void
gprof_text_add_heading (GprofText *self, const char *title, const char *detail)
{
  if (self->text->len > 0)
    gprof_text_end_line (self);
  gprof_text_add (self, GPROF_STYLE_STRONG, "%s", title);
  if (detail != NULL)
    gprof_text_add (self, GPROF_STYLE_PLAIN, ": %s", detail);
  gprof_text_end_line (self);
}

static guint
measure_character (const char *text)
{
  gunichar character = g_utf8_get_char (text);

  return g_unichar_iszerowidth (character) ? 0 : g_unichar_iswide (character) ? 2 : 1;
}

static guint
measure (const char *text)
{
  guint width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += measure_character (text);
  return width;
}

/* A command between backticks stays on one line, so that it can be copied. */
static gboolean
ends_in_command (const char *line)
{
  const char *last = strrchr (line, '`');

  return last != NULL && (last == line || last[-1] == ' ');
}

/* A number stays with its unit. */
static guint
measure_with_unit (char **words)
{
  gboolean has_unit = words[1] != NULL && *words[0] != '\0' &&
                      g_ascii_isdigit (words[0][strlen (words[0]) - 1]) && strspn (words[1], "ms") > 0 &&
                      !g_ascii_isalpha (words[1][strspn (words[1], "ms")]);

  return measure (words[0]) + (has_unit ? 1 + measure (words[1]) : 0);
}

void
gprof_text_add_paragraph (GprofText *self, GprofStyle style, guint indent, const char *text)
{
  g_autofree char *escaped = gprof_escape_text (text, "");
  g_auto (GStrv) words = g_strsplit (escaped, " ", -1);

  for (guint next = 0, hanging = 0; words[next] != NULL; hanging = indent > 0 ? 2 : 0)
    {
      g_autoptr (GString) line = g_string_new (words[next]);
      guint width = indent + hanging + measure (words[next++]);

      for (; words[next] != NULL &&
             (width + 1 + measure_with_unit (&words[next]) <= PARAGRAPH_WIDTH || ends_in_command (line->str));
           width += 1 + measure (words[next++]))
        g_string_append_printf (line, " %s", words[next]);
      add_spaces (self, indent + hanging);
      add_styled (self, style, line->str);
      gprof_text_end_line (self);
    }
}

void
gprof_text_begin_table (GprofText *self, const char *columns)
{
  self->columns = columns;
}

static char *
shorten (char *text)
{
  if (measure (text) <= MAX_CELL_WIDTH)
    return text;

  g_autofree char *whole = text;
  const char *end = whole;
  for (guint width = strlen ("..."); (width += measure_character (end)) <= MAX_CELL_WIDTH;)
    end = g_utf8_next_char (end);
  return g_strdup_printf ("%.*s...", (int) (end - whole), whole);
}

void
gprof_text_add_row (GprofText *self, GprofStyle style, ...)
{
  va_list cells;

  va_start (cells, style);
  for (const char *column = self->columns; *column != '\0'; column++)
    {
      char *cell = gprof_escape_text (va_arg (cells, const char *), "");

      g_ptr_array_add (self->cells, self->layout.rows > 0 && *column != 't' ? shorten (cell) : cell);
    }
  va_end (cells);
  g_array_append_val (self->row_styles, style);
}

void
gprof_text_end_table (GprofText *self, guint indent)
{
  guint n_columns = strlen (self->columns);
  guint widths[MAX_COLUMNS] = { 0 };

  for (guint i = 0; i < self->cells->len; i++)
    widths[i % n_columns] = MAX (widths[i % n_columns], measure (g_ptr_array_index (self->cells, i)));

  for (guint row = 0; row < self->row_styles->len; row++)
    {
      add_spaces (self, indent);
      for (guint column = 0; column < n_columns; column++)
        {
          const char *cell = g_ptr_array_index (self->cells, row * n_columns + column);
          guint padding = widths[column] - measure (cell);
          char kind = self->columns[column];

          add_spaces (self, kind == 'r' ? padding : 0);
          add_styled (self,
                      kind == 'f' ? GPROF_STYLE_FAINT : g_array_index (self->row_styles, GprofStyle, row),
                      cell);
          add_spaces (self, (kind == 'r' ? 0 : padding) + (widths[column] > 0 ? 2 : 0));
        }
      gprof_text_end_line (self);
    }
  g_ptr_array_set_size (self->cells, 0);
  g_array_set_size (self->row_styles, 0);
}

guint
gprof_text_limit (GprofText *self, guint length)
{
  return self->layout.rows > 0 ? MIN (length, self->layout.rows) : length;
}

void
gprof_text_add_rest (GprofText *self, guint n_left_out)
{
  if (n_left_out > 0)
    gprof_text_add_paragraph (self, GPROF_STYLE_FAINT, 2,
                              gprof_text_format (self, _ ("and %u more"), n_left_out));
}

gpointer
gprof_text_allocate (GprofText *self, gsize size)
{
  gpointer block = g_malloc0 (size);

  g_ptr_array_add (self->blocks, block);
  return block;
}

const char *
gprof_text_format (GprofText *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return g_string_chunk_insert (self->scraps, text);
}

const char *
gprof_text_format_milliseconds (GprofText *self, double nanoseconds)
{
  double size = fabs (nanoseconds / 1e6);

  return gprof_text_format (self, "%.*f ms",
                            size == 0 || size >= 99.95 ? 0
                            : size >= 0.9995           ? 1
                                                       : 3,
                            nanoseconds / 1e6);
}

const char *
gprof_text_format_duration (GprofText *self, double nanoseconds)
{
  double seconds = nanoseconds / 1e9;

  if (seconds < 0.9995)
    return gprof_text_format_milliseconds (self, nanoseconds);
  if (seconds < 600)
    return gprof_text_format (self, "%.*f s", seconds < 99.995 ? 2 : 0, seconds);
  return seconds < 7200 ? gprof_text_format (self, "%.1f min", seconds / 60)
                        : gprof_text_format (self, "%.1f h", seconds / 3600);
}

const char *
gprof_text_format_amount (GprofText *self, double amount, GprofUnit unit)
{
  static const char *const sizes[] = { " B", " KiB", " MiB", " GiB", " TiB" };
  guint size = 0;

  for (; unit == GPROF_UNIT_BYTES && fabs (amount) >= 1024 && size + 1 < G_N_ELEMENTS (sizes); size++)
    amount /= 1024;
  return gprof_text_format (self, fabs (amount) >= 100 && fabs (amount) < 1e12 ? "%.0f%s" : "%.3g%s", amount,
                            unit == GPROF_UNIT_BYTES     ? sizes[size]
                            : unit == GPROF_UNIT_PERCENT ? "%"
                                                         : "");
}

const char *
gprof_text_format_share (GprofText *self, double part, double whole)
{
  double percent = whole > 0 ? MIN (100, 100 * part / whole) : 0;

  return percent > 0 && percent < 0.5 ? "<1%" : gprof_text_format (self, "%.0f%%", percent);
}
