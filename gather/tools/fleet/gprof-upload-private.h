#pragma once

#include "gprof-sent-files-private.h"
#include "gprof-server-private.h"

/* One run of sending files. It borrows SERVER and SENT. */
typedef struct
{
  GprofServer *server;
  GprofSentFiles *sent;
  gboolean sends_again;
  guint64 max_bytes;
  guint64 bytes_a_second;
  guint64 n_bytes;
  /* The monotonic time before which the rate allows no request. */
  gint64 next_request;
} GprofUpload;

typedef enum
{
  GPROF_UPLOAD_SENT,
  GPROF_UPLOAD_SENT_BEFORE,
  /* It does not fit in what is left of MAX_BYTES. */
  GPROF_UPLOAD_FULL,
  /* These two set the error. After the first, other files may still succeed. */
  GPROF_UPLOAD_BAD_FILE,
  GPROF_UPLOAD_FAILED,
} GprofUploadResult;

/* All that is ever sent of the file at PATH: its redacted rows. */
GBytes *gprof_upload_make_rows (const char *path, GError **error);
GprofUploadResult gprof_upload_file (GprofUpload *self, const char *path, GError **error);
