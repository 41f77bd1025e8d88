#pragma once

#include "gather/profile/gprof-index-private.h"
#include "gprof-chunk-reader-private.h"

/* Picks, from chunks that end before a time, the few records that affect what comes after it. Chunks have
 * rising numbers of the caller's choice. First scan them all, then finish, then write those that it wants. */
typedef struct _GprofExcerpt GprofExcerpt;

/* FAILED is as in GprofArray. */
GprofExcerpt *gprof_excerpt_new (const GprofRing *ring, gint64 from, gboolean *failed);
void gprof_excerpt_free (GprofExcerpt *self);

/* HEADER is that of the copy, and counts what cannot be read. */
void gprof_excerpt_scan (GprofExcerpt *self, guint32 number, const GprofChunkCopy *chunk,
                         GprofRingHeader *header);
void gprof_excerpt_finish (GprofExcerpt *self);
gboolean gprof_excerpt_wants (GprofExcerpt *self, guint32 number);
/* Appends to BYTES a chunk with the picked records of CHUNK, and returns their count. */
guint32 gprof_excerpt_write (GprofExcerpt *self, guint32 number, const GprofChunkCopy *chunk,
                             GprofArray *bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofExcerpt, gprof_excerpt_free)
