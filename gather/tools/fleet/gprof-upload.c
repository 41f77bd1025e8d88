/* Sends a file's stalls to a server, redacted and within the limits of size and rate. */

#include "gprof-upload-private.h"

#include <glib/gi18n-lib.h>

#include "gather/export/gprof-export-private.h"
#include "gather/tools/triage/gprof-find-files-private.h"

/* Well under the 1 MiB that proxies admit by default. */
#define REQUEST_BYTES (256 << 10)

GBytes *
gprof_upload_make_rows (const char *path, GError **error)
{
  g_autofree char *base = g_path_get_basename (path);
  g_autofree char *name = g_utf8_make_valid (base, -1);
  g_autoptr (GVariant) options =
      g_variant_ref_sink (g_variant_new_parsed ("{'redact': <true>, 'name': <%s>}", name));
  g_autoptr (GprofExport) job = gprof_export_new ("stalls", options, error);
  g_autoptr (GprofProfile) profile = job != NULL ? gprof_read_found_file (path, error) : NULL;
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();

  if (profile == NULL || !gprof_export_run (job, profile, stream, NULL, error) ||
      !g_output_stream_close (stream, NULL, error))
    return NULL;
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

static gboolean
send_rows (GprofUpload *self, GBytes *rows, GError **error)
{
  gsize size;
  const char *text = g_bytes_get_data (rows, &size);

  for (gsize start = 0, end; start < size; start = end)
    {
      gsize least = MIN (start + REQUEST_BYTES, size) - 1;
      const char *newline = memchr (text + least, '\n', size - least);

      end = newline != NULL ? (gsize) (newline + 1 - text) : size;
      g_autoptr (GBytes) part = g_bytes_new_from_bytes (rows, start, end - start);
      gint64 pause = self->next_request - g_get_monotonic_time ();

      if (pause > 0)
        g_usleep (pause);
      self->next_request =
          g_get_monotonic_time () + (gint64) ((end - start) * G_USEC_PER_SEC / self->bytes_a_second);
      self->n_bytes += end - start;
      if (!gprof_server_insert (self->server, part, error))
        return FALSE;
    }
  return TRUE;
}

GprofUploadResult
gprof_upload_file (GprofUpload *self, const char *path, GError **error)
{
  /* Before reading, so that a file that changes meanwhile is sent again. */
  g_autofree char *stamp = gprof_stamp_file (path);

  if (!self->sends_again && gprof_sent_files_has (self->sent, stamp))
    return GPROF_UPLOAD_SENT_BEFORE;

  g_autoptr (GBytes) rows = gprof_upload_make_rows (path, error);
  if (rows == NULL)
    return GPROF_UPLOAD_BAD_FILE;
  if (g_bytes_get_size (rows) > self->max_bytes)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   _ ("Its rows take %zu bytes, which is more than --max-size"), g_bytes_get_size (rows));
      return GPROF_UPLOAD_BAD_FILE;
    }
  if (g_bytes_get_size (rows) > self->max_bytes - self->n_bytes)
    return GPROF_UPLOAD_FULL;

  g_autoptr (GError) failure = NULL;
  if (send_rows (self, rows, &failure) && gprof_sent_files_add (self->sent, stamp, &failure))
    return GPROF_UPLOAD_SENT;

  gboolean is_rejected = g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
  g_propagate_error (error, g_steal_pointer (&failure));
  return is_rejected ? GPROF_UPLOAD_BAD_FILE : GPROF_UPLOAD_FAILED;
}
