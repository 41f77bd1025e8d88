#pragma once

#include "gprof-array-private.h"
#include "gprof-heap.h"

typedef struct
{
  GprofThread thread;
  GprofSamples samples; /* points into the columns */
  GprofArray times, durations, stacks, states, event_delays;
  GprofArray markers;
} GprofThreadStore;

typedef struct
{
  GprofHeap heap;
  GprofArray blocks, totals, objects;
} GprofHeapStore;

struct _GprofProfile
{
  GObject parent_instance;

  GprofProfileInfo info;
  GprofStacks stacks;
  gboolean lacks_memory; /* the flag of all its arrays */
  gboolean is_disposable;
  GArray *blocks; /* of GprofArray: the strings, columns, fields and payloads that rows point into */
  GprofArray libraries;
  GprofArray symbols;
  GprofArray functions;
  GprofArray frames;
  GprofArray processes;
  GPtrArray *threads;
  GprofArray schemas;
  GprofArray series;
  GprofArray notes;
  GPtrArray *heaps;
};

static inline GprofHeapStore *
gprof_profile_get_heap_store (GprofProfile *self, guint32 index)
{
  return g_ptr_array_index (self->heaps, index);
}

static inline GprofThreadStore *
gprof_profile_get_thread_store (GprofProfile *self, guint32 index)
{
  return g_ptr_array_index (self->threads, index);
}

/* Frees the rows of samples and markers, and leaves their counts. */
static inline void
gprof_thread_store_clear (GprofThreadStore *store)
{
  gprof_array_clear (&store->times);
  gprof_array_clear (&store->durations);
  gprof_array_clear (&store->stacks);
  gprof_array_clear (&store->states);
  gprof_array_clear (&store->event_delays);
  gprof_array_clear (&store->markers);
}
