#pragma once

/* A ring is megabytes of mostly zeros. The fuzzer's input is the used start of each of these parts in turn,
 * with a separator after each, so that a change of length in one leaves the others whole. */

#include "gather/rings/gprof-recording-private.h"

#define PACKED_SEPARATOR                                                                                     \
  "\xf5"                                                                                                     \
  "CUT"
#define PACKED_N_CHUNKS 2
#define PACKED_CHUNK_SIZE (32 << 10)

typedef struct
{
  gint64 until;
  GprofRing tables;
  guint8 data[PACKED_N_CHUNKS * PACKED_CHUNK_SIZE];
} UnpackedRing;

#define PART(member)                                                                                         \
  {                                                                                                          \
    offsetof (UnpackedRing, member), sizeof ((UnpackedRing *) NULL)->member                                  \
  }
static const struct
{
  gsize offset;
  gsize size;
} packed_parts[] = {
  PART (until),
  PART (tables.header),
  PART (tables.tick_costs),
  PART (tables.variable_warning),
  PART (tables.arguments_length),
  PART (tables.arguments),
  PART (tables.metadata),
  PART (tables.history),
  PART (tables.chunks),
  PART (tables.threads),
  PART (tables.modules),
  PART (tables.returns),
  PART (tables.interval_names),
  PART (tables.strings),
  { offsetof (UnpackedRing, data), PACKED_CHUNK_SIZE },
  { offsetof (UnpackedRing, data) + PACKED_CHUNK_SIZE, PACKED_CHUNK_SIZE },
};
