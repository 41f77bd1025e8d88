#pragma once

#include "gprof-profile.h"

typedef struct
{
  GprofThread thread;
  GprofSamples samples;
  guint32 sample_capacity;
  GArray *markers;
} GprofThreadStore;

struct _GprofProfile
{
  GObject parent_instance;

  GprofProfileInfo info;
  GprofStacks stacks;
  GStringChunk *strings;
  GPtrArray *blocks; /* columns, fields and payloads that rows point into */
  GArray *libraries;
  GArray *symbols;
  GArray *functions;
  GArray *frames;
  GArray *processes;
  GPtrArray *threads;
  GArray *schemas;
  GArray *series;
  GArray *notes;
};

static inline GprofThreadStore *
gprof_profile_get_thread_store (GprofProfile *self, guint32 index)
{
  return g_ptr_array_index (self->threads, index);
}
