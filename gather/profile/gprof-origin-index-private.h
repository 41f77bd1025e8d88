#pragma once

/* Finds the markers that tell where a source or task came from. */

#include "gprof-index-private.h"
#include "gprof-profile.h"

/* More than the recorder keeps, since the chains of several markers join up in a profile. */
#define GPROF_MAX_ORIGIN_STEPS 64

typedef struct
{
  const GprofMarker *marker; /* NULL if the origin is unknown */
  guint32 thread;
  gint64 cause; /* the flow that it was made in, or 0 */
  /* A task's times, or 0 where it has no marker. */
  gint64 queued;
  gint64 running;
  gint64 waiting;
  gboolean is_wanted;
} GprofOriginEntry;

typedef struct
{
  GprofProfile *profile;
  GprofIndex flows;
  GprofArray entries;
} GprofOriginIndex;

/* *FAILED is set if memory runs out. Without FAILED, that aborts. */
void gprof_origin_index_init (GprofOriginIndex *self, GprofProfile *profile, gboolean *failed);
void gprof_origin_index_clear (GprofOriginIndex *self);
/* The entry for FLOW in THREAD's process. It lasts until the next call. */
GprofOriginEntry *gprof_origin_index_get (GprofOriginIndex *self, guint32 thread, gint64 flow);

/* The origin that MARKER refers to, or that it is; or 0. */
gint64 gprof_marker_get_origin (GprofProfile *profile, const GprofMarker *marker);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofOriginIndex, gprof_origin_index_clear)
