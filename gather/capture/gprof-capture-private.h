#pragma once

#include <gio/gio.h>

/* One capture of this process, from the request to the written profile. */

/* How many may be waiting or running. Further ones are refused at once. */
#define GPROF_MAX_CAPTURES 16

typedef struct
{
  /* NULL after a failure, and for a capture that nobody asked for. */
  GVariant *summary;
  /* The file that was made in the request's folder. */
  const char *path;
  const GError *error;
} GprofCaptureResult;

typedef enum
{
  GPROF_CAPTURE_TO_FILE,
  GPROF_CAPTURE_TO_FD,
  /* A new file in a folder that is kept within the budget of gprof-store-private.h. */
  GPROF_CAPTURE_TO_FOLDER,
} GprofCaptureTarget;

/* The capture copies all of this, but for the descriptor, which must stay open until DONE. */
typedef struct
{
  GprofCaptureTarget target;
  GFile *file;
  int fd;
  const char *folder;
  /* Goes into the name of the file in FOLDER. */
  const char *reason;

  /* NULL lets FILE's suffix choose. */
  const char *exporter;
  GVariant *options;
  /* Leaves out what came before this time, in nanoseconds on the monotonic clock. */
  gint64 since;
  /* The caller has a hold, which the capture ends once the ring is copied. */
  gboolean has_hold;
  /* Then gprof-collect writes the file, which must be in a folder and have its exporter named. */
  gboolean is_unasked;
  /* For such a file: the nanoseconds that were recorded since the last. */
  gint64 recorded;
  GCancellable *cancellable;

  /* These are called on any thread. PROGRESS may be NULL, and its STAGE lives for ever. DONE is called once
   * and last, perhaps before gprof_capture_start() returns. */
  void (*progress) (const char *stage, double fraction, gpointer data);
  void (*done) (const GprofCaptureResult *result, gpointer data);
  gpointer data;
} GprofCaptureRequest;

void gprof_capture_start (const GprofCaptureRequest *request);

guint gprof_capture_count_pending (void);

/* Fails as gprof_capture_start() would when too many are pending, for a caller that has much to set up. */
gboolean gprof_capture_check_room (GError **error);
