#pragma once

#include "exporters/common/gprof-writer.h"

/* Opens the root object, which says what it is. */
GprofWriter *gprof_json_new (const char *format, int version);
/* Closes it, frees the writer, and returns the text. */
char *gprof_json_finish (GprofWriter *json);

/* A dictionary whose keys are text becomes an object, and any other container an array. */
char *gprof_variant_json (GVariant *value);

static inline void
put_milliseconds (GprofWriter *json, const char *key, double nanoseconds)
{
  put_number (json, key, nanoseconds / 1e6);
}
