#pragma once

#include "gather/rings/gprof-recording-private.h"

/* Whether the part with this path is address space alone, and so no part of the total. */
static inline gboolean
gprof_memory_is_reserved (const char *path)
{
  return g_str_has_suffix (path, "/reserved");
}

/* Calls FUNC with a note for each part of the profiler's memory. */
void gprof_memory_describe (GprofNoteFunc func, gpointer data);

/* The bytes that the capture in flight holds. */
void gprof_memory_set_capture (gsize bytes);
void gprof_memory_set_symbols (gsize bytes);

gsize gprof_memory_measure_profile (GprofProfile *profile);

/* After a capture, on its thread: returns to the system what reading symbols left in the heap. */
void gprof_memory_give_back (void);
