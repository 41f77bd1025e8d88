#pragma once

#include "gather/rings/gprof-ring-copy-private.h"

/* Checks that FD is a ring of our version which cannot shrink under us, and maps it read-only. Returns NULL,
 * or says in English what is wrong with it. FD stays the caller's. */
const char *gprof_foreign_ring_map (int fd, GprofRingView *view);
void gprof_foreign_ring_unmap (GprofRingView *view);

GprofRingCopy *gprof_foreign_ring_copy (const GprofRingView *view, gint64 from, gint64 until);
