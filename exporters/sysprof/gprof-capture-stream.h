#pragma once

#include <sysprof-capture.h>

#include "gprof-writer.h"

/* Connects Sysprof's writer, which wants a file and dates it by the clock, to an exporter's stream. */
typedef struct
{
  SysprofCaptureWriter *writer;
  GprofWriter *out;
  int fd; /* the writer's, which closes it */
  gint64 start_time;
  guint n_pending;
} GprofCaptureStream;

gboolean gprof_capture_stream_open (GprofCaptureStream *self, const GprofProfileInfo *info,
                                    GOutputStream *stream, GprofExport *job, GError **error);
gboolean gprof_capture_stream_close (GprofCaptureStream *self, GError **error);

/* Takes the result of each call to the writer. A failure is kept in out->error. */
void gprof_capture_stream_added (GprofCaptureStream *self, gboolean succeeded);
