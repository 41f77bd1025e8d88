#pragma once

#include "gprof-ring-copy-private.h"
#include "libgprof/recorder/signal/gprof-records.h"

/* Reads one chunk's records in turn. The members below the cursor describe the latest. */
typedef struct
{
  GprofCursor cursor;

  GprofRecordType type;
  guint32 thread;
  gint32 tid;
  gint64 time;
  gsize size;
  GprofCursor body;
  gboolean has_stack;
  /* The latest stack, root first. Those below N_SHARED are as they were in the stack before. */
  guint32 depth;
  guint32 n_shared;
  GprofRawFrame frames[GPROF_MAX_FRAMES];
} GprofChunkReader;

void gprof_chunk_reader_init (GprofChunkReader *self, const GprofChunkCopy *chunk);

/* FALSE at the end, or at damage, after which the cursor has failed. */
gboolean gprof_chunk_reader_next (GprofChunkReader *self);
