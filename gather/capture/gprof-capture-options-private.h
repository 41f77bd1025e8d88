#pragma once

#include <glib.h>

/* The options that belong to a capture rather than to its exporter. Times are nanoseconds, or 0. */
typedef struct
{
  gint64 last;
  gint64 duration;
  gboolean compress;
  gboolean debuginfod;
  /* All other options, as an a{sv}. */
  GVariant *for_exporter;
} GprofCaptureOptions;

/* OPTIONS is an a{sv} from a stranger, or NULL. Members that it does not name keep their values. */
gboolean gprof_capture_options_parse (GprofCaptureOptions *self, GVariant *options, GError **error);
