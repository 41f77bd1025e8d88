#pragma once

#include <gprof.h>

/* Streams an exporter's output through a fixed buffer. The first error is kept and later writes do nothing,
 * so only gprof_writer_finish() needs checking. Numbers are the same in every locale. */
typedef struct
{
  GOutputStream *stream;
  GCancellable *cancellable;
  GError *error;
  guint64 n_flushed;
  gsize length;
  char buffer[65536];
} GprofWriter;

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
/* A quoted JSON string that is also safe inside an HTML script element, or null. */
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
