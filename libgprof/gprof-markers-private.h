#pragma once

#define GPROF_WITHOUT_MACROS
#include "gprof-markers.h"
#include "recorder/gprof-events.h"
#include "recorder/gprof-recorder.h"

/* A declared payload, or one of our own. */
typedef struct
{
  const char *schema;
  const char *letters;
} GprofPayload;

extern const GprofPayload gprof_message_payload;

static inline gboolean
gprof_markers_are_on (void)
{
  return gprof_load (&gprof_recorder_is_recording);
}

/* PAYLOAD may be NULL. CALLER is used only if FLAGS asks for a stack. */
guint64 gprof_markers_write (GprofMarkFlags flags, const char *category, const char *name,
                             const GprofPayload *payload, const GprofValue *values, GprofRegisters caller);
