#pragma once

#include <glib.h>

#include "../recorder/gprof-starvation.h"

/* Looks among one context's sources for one that is ready and should not be kept waiting. */
typedef struct
{
  int passed_priority;
  const void *waiter;
  guint n_polls;
  GprofReadySource found;
} GprofReadySearch;

/* Once, before any search. */
void gprof_ready_sources_set_up (void);
/* For each source in the order of priority, with the context locked. NOW is g_get_monotonic_time(). */
void gprof_ready_search_consider (GprofReadySearch *self, GSource *source, gint64 now);
