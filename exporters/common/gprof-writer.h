#pragma once

#include <gprof.h>

/* Streams text, and all of the project's JSON, through a fixed buffer. The first error is kept and later
 * writes do nothing, so only gprof_writer_finish() needs checking. Numbers are the same in every locale. */
typedef struct
{
  GOutputStream *stream;
  GCancellable *cancellable;
  GError *error;
  gboolean keeps_less_than; /* for JSON that people read, and that goes into no page */
  guint64 n_flushed;
  gsize length;
  char buffer[65536];
} GprofWriter;

/* JOB may be NULL. */
GprofWriter *gprof_writer_new (GOutputStream *stream, GprofExport *job);
/* Writes what is buffered, and frees the writer. */
gboolean gprof_writer_finish (GprofWriter *self, GError **error);

void gprof_writer_flush (GprofWriter *self);
void gprof_write_bytes (GprofWriter *self, const void *bytes, gsize length);
void gprof_write_integer (GprofWriter *self, gint64 value);
/* VALUE divided by ten to the power DECIMALS, exactly and without trailing zeros. */
void gprof_write_scaled (GprofWriter *self, gint64 value, guint decimals);
/* A JSON number that reads back as VALUE, or null when it is not finite. */
void gprof_write_json_number (GprofWriter *self, double value);
/* A quoted JSON string that is also safe on a terminal and inside an HTML script element, or null. */
void gprof_write_json_string (GprofWriter *self, const char *text);

static inline void
gprof_write_char (GprofWriter *self, char character)
{
  if (self->length == sizeof self->buffer)
    gprof_writer_flush (self);
  self->buffer[self->length++] = character;
}

static inline void
gprof_write (GprofWriter *self, const char *text)
{
  gprof_write_bytes (self, text, strlen (text));
}

/* JSON that places its own commas. A KEY is a plain word, or NULL for an item of an array. */

static inline void
put_key (GprofWriter *out, const char *key)
{
  /* The writer flushes before it adds, so the last character is always still there. */
  char last = out->length > 0 ? out->buffer[out->length - 1] : '[';

  if (last != '[' && last != '{' && last != ':')
    gprof_write_char (out, ',');
  if (key != NULL)
    {
      gprof_write_char (out, '"');
      gprof_write (out, key);
      gprof_write (out, "\":");
    }
}

/* TEXT is JSON already: a value, the start of one, or several members. */
static inline void
put_json (GprofWriter *out, const char *key, const char *text)
{
  put_key (out, key);
  gprof_write (out, text);
}

static inline void
put_text (GprofWriter *out, const char *key, const char *text)
{
  put_key (out, key);
  gprof_write_json_string (out, text);
}

static inline void
put_boolean (GprofWriter *out, const char *key, gboolean value)
{
  put_json (out, key, value ? "true" : "false");
}

static inline void
put_number (GprofWriter *out, const char *key, double value)
{
  put_key (out, key);
  gprof_write_json_number (out, value);
}

static inline void
put_scaled (GprofWriter *out, const char *key, gint64 value, guint decimals)
{
  put_key (out, key);
  gprof_write_scaled (out, value, decimals);
}

static inline void
put_integer (GprofWriter *out, const char *key, gint64 value)
{
  put_scaled (out, key, value, 0);
}

/* A key that may hold any text. The value that follows takes none. */
static inline void
put_text_key (GprofWriter *out, const char *key)
{
  put_text (out, NULL, key);
  gprof_write_char (out, ':');
}

static inline gboolean
array_goes_on (GprofWriter *out, gboolean has_more)
{
  if (!has_more)
    gprof_write_char (out, ']');
  return has_more;
}

/* Writes an array around the statement that follows, which runs for each I below LENGTH. */
#define PUT_ARRAY(out, key, i, length)                                                                       \
  for (guint32 i = (put_json (out, key, "["), 0); array_goes_on (out, (i) < (length)); (i)++)

static inline void
end_object (GprofWriter *out)
{
  gprof_write_char (out, '}');
}

static inline void
end_array (GprofWriter *out)
{
  gprof_write_char (out, ']');
}
