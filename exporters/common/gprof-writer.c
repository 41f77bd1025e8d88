/* Streams an exporter's output through a fixed buffer. */

#include "gprof-writer.h"

#include <math.h>

GprofWriter *
gprof_writer_new (GOutputStream *stream, GprofExport *job)
{
  GprofWriter *self = g_new0 (GprofWriter, 1);

  self->stream = stream;
  self->cancellable = job != NULL ? gprof_export_get_cancellable (job) : NULL;
  return self;
}

void
gprof_writer_flush (GprofWriter *self)
{
  if (self->error == NULL && !g_cancellable_set_error_if_cancelled (self->cancellable, &self->error))
    g_output_stream_write_all (self->stream, self->buffer, self->length, NULL, self->cancellable,
                               &self->error);
  self->n_flushed += self->length;
  self->length = 0;
}

gboolean
gprof_writer_finish (GprofWriter *self, GError **error)
{
  gprof_writer_flush (self);

  gboolean written = self->error == NULL;
  if (!written)
    g_propagate_error (error, self->error);
  g_free (self);
  return written;
}

void
gprof_write_bytes (GprofWriter *self, const void *bytes, gsize length)
{
  for (const char *next = bytes; length > 0;)
    {
      if (self->length == sizeof self->buffer)
        gprof_writer_flush (self);

      gsize part = MIN (length, sizeof self->buffer - self->length);
      memcpy (self->buffer + self->length, next, part);
      self->length += part;
      next += part;
      length -= part;
    }
}

void
gprof_write_integer (GprofWriter *self, gint64 value)
{
  gprof_write_scaled (self, value, 0);
}

void
gprof_write_scaled (GprofWriter *self, gint64 value, guint decimals)
{
  char digits[48];
  char *end = digits + sizeof digits;
  char *first = end;
  guint64 rest = value < 0 ? -(guint64) value : (guint64) value;

  for (; decimals > 0; decimals--, rest /= 10)
    if (first != end || rest % 10 != 0)
      *--first = '0' + rest % 10;
  if (first != end)
    *--first = '.';
  do
    *--first = '0' + rest % 10;
  while ((rest /= 10) != 0);
  if (value < 0)
    *--first = '-';
  gprof_write_bytes (self, first, end - first);
}

void
gprof_write_json_number (GprofWriter *self, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value))
    gprof_write (self, "null");
  else if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.15g", value), NULL) == value)
    gprof_write (self, text);
  else
    gprof_write (self, g_ascii_dtostr (text, sizeof text, value));
}

void
gprof_write_json_string (GprofWriter *self, const char *text)
{
  if (text == NULL)
    {
      gprof_write (self, "null");
      return;
    }

  gprof_write_char (self, '"');
  while (*text != '\0')
    {
      gunichar character = (guchar) *text < 0x80 ? (guchar) *text : g_utf8_get_char_validated (text, -1);
      gboolean is_valid = character <= 0x10ffff;
      const char *end = is_valid ? g_utf8_next_char (text) : text + 1;
      gboolean is_plain = character >= ' ' && character <= '~';

      if (is_plain ? character == '<' && !self->keeps_less_than
                   : !is_valid || gprof_unichar_is_unsafe (character))
        {
          char escape[8];

          g_snprintf (escape, sizeof escape, "\\u%04x", is_valid ? character : 0xfffd);
          gprof_write (self, escape);
          text = end;
        }
      else if (character == '"' || character == '\\')
        gprof_write_char (self, '\\');
      while (text < end)
        gprof_write_char (self, *text++);
    }
  gprof_write_char (self, '"');
}
