#pragma once

/* What the gecko exporter and the reader agree on. The layout is described in docs/gecko-format.md, and every
 * later release reads what this one writes. */

#include <gprof.h>

#define GECKO_RAW_VERSION 34
#define GECKO_PROCESSED_VERSION 64
/* Of our own keys. It rises only when an older reader would get wrong numbers from a file. */
#define GECKO_EXTENSION_VERSION 1

#define GECKO_MAX_READABLE_BYTES ((gsize) 1 << 30)

/* In the column gprofState: this row and the next are one sample. A new GprofSampleState must skip it. */
#define GECKO_STATE_LEAD_IN 4

/* The viewer's name for each GprofFieldType. */
static const char *const gecko_field_formats[] = {
  [GPROF_FIELD_INTEGER] = "integer",   [GPROF_FIELD_FLOAT] = "decimal", [GPROF_FIELD_BYTES] = "bytes",
  [GPROF_FIELD_DURATION] = "duration", [GPROF_FIELD_STRING] = "string", [GPROF_FIELD_PATH] = "file-path",
  [GPROF_FIELD_FLOW] = "flow-id",
};
