#pragma once

/* What the parts of the decoder share while they read one ring into a profile. */

#include "gather/profile/gprof-builder-private.h"
#include "gather/profile/gprof-index-private.h"
#include "gprof-chunk-reader-private.h"
#include "gprof-recording-private.h"

/* The watcher inspects a thread at least this often, so a wait that it last saw earlier may be over. */
static inline gint64
gprof_get_longest_unseen_wait (const GprofRingHeader *header)
{
  return CLAMP (header->round_delay, GPROF_SECOND, GPROF_MAX_TIME) + GPROF_SECOND / 2;
}

/* A sample as the ring has it, with its time still on the monotonic clock. */
typedef struct
{
  GprofSample sample;
  guint16 system_call;
  guint8 activity;
} GprofPendingSample;

typedef struct
{
  GprofThreadInfo info;
  const GprofThreadEntry *entry; /* NULL once it has ended */
  gboolean has_records;
  gboolean has_markers; /* or counters */
  guint32 index;        /* in the profile */
  GprofArray samples;
  /* How far the records have told of its loop. */
  gint64 summed_until;
  gint64 last_starvation_start;
  gint64 last_wait_start; /* of its “Wait” markers */
} GprofDecodedThread;

/* A process, which has one ring for each program that it has run. */
typedef struct
{
  guint32 index;
  guint32 main_thread;
  gint64 main_cpu; /* what the main thread's samples add up to so far */
  gint64 own_cpu;
  GHashTable *counters;
  GprofLossCount losses[GPROF_N_LOSSES];
} GprofDecodedProcess;

typedef struct
{
  GprofBuilder *builder;
  gint64 origin;
  GprofDecodedProcess *process;
  gint64 from; /* markers that end earlier will be cut off */

  const GprofRingCopy *ring;
  /* All that happened between these times is in the ring. */
  gint64 since;
  gint64 until;
  GHashTable *threads; /* by serial */

  GprofIndex raw_frames;
  GprofArray frames; /* by number in raw_frames */
  guint32 *returns;  /* by index in the ring's table */
  guint32 *libraries;

  GHashTable *schemas;
  GprofIndex interval_ids;
  GprofArray intervals; /* by number in interval_ids */
  GprofIndex origin_flows;
  GprofArray has_origin; /* by number in origin_flows */
  GArray *stalls;
  GArray *starvations;
  GArray *gaps;
} GprofDecoder;

/* gprof-decode-frames.c */
void gprof_decode_frames_begin (GprofDecoder *self);
void gprof_decode_frames_end (GprofDecoder *self);
guint32 gprof_decode_push_frame (GprofDecoder *self, guint32 stack, GprofRawFrame frame);
guint32 gprof_decode_engine_frame (GprofBuilder *builder, GprofRawFrame frame);
/* NAME and FILE are what PLACE refers to, or NULL. */
guint32 gprof_decode_script_frame (GprofBuilder *builder, const char *name, const char *file,
                                   const GprofScriptPlace *place);
const char *gprof_name_system_call (guint number);
char *gprof_decode_build_id (const GprofModuleEntry *entry);

/* gprof-decode-learned.c */
void gprof_decode_learned (const GprofRingCopy *ring, GprofLearnedNames *names);

/* gprof-decode-samples.c. Those that return a boolean return FALSE for a damaged record. */
gboolean gprof_decode_sample (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record,
                              guint32 stack);
void gprof_decode_time_before_start (GprofDecoder *self, GprofDecodedThread *main_thread);
void gprof_decode_samples_end (GprofDecoder *self, GprofDecodedThread *thread);

/* gprof-decode-overlaps.c. Takes one thread's GprofPendingSamples, in order of time, and leaves them so. */
void gprof_decode_remove_overlaps (GprofArray *samples);

/* gprof-decode-markers.c */
/* TEXT is spelt as in gprof-schemas.h. Returns GPROF_NONE for a damaged one. */
guint32 gprof_decode_schema (GprofBuilder *builder, const char *text);
void gprof_decode_markers_begin (GprofDecoder *self);
gboolean gprof_decode_marker (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record,
                              guint32 stack);
gboolean gprof_decode_interval_end (GprofDecoder *self, GprofDecodedThread *thread, GprofChunkReader *record);
void gprof_decode_open_stall (GprofDecoder *self, GprofDecodedThread *thread);
void gprof_decode_open_await (GprofDecoder *self, GprofDecodedThread *thread);
/* Adds MARKER with that schema, and with CALLBACK, which may be 0, as its stack. */
void gprof_decode_add_loop_marker (GprofDecoder *self, GprofDecodedThread *thread, GprofMarker marker,
                                   const char *schema, GprofRawFrame callback);
void gprof_decode_markers_end (GprofDecoder *self);
const char *gprof_decode_string (GprofDecoder *self, GprofCursor *cursor);

/* gprof-decode-loops.c. After the records. */
void gprof_decode_open_loop (GprofDecoder *self, GprofDecodedThread *thread);

/* gprof-decode-origins.c. MARKER has GPROF_SCHEMA_ORIGIN, and its times are on the monotonic clock. */
void gprof_decode_origin (GprofDecoder *self, GprofMarker marker);

/* gprof-decode-series.c */
GHashTable *gprof_decode_counters_new (void);
gboolean gprof_decode_counter (GprofDecoder *self, GprofChunkReader *record);
void gprof_decode_series_end (GprofDecoder *self);

/* gprof-decode-ring.c. A process has one main thread through all its rings, described by the last. */
guint32 gprof_decode_main_thread (GprofBuilder *builder, const GprofRingCopy *ring, guint32 process_index,
                                  gint64 start);
/* All of the above, for the ring and the times that SELF names. MAY_DECODE is asked before each chunk. */
void gprof_decode_ring (GprofDecoder *self, gboolean (*may_decode) (gsize size, gpointer data),
                        gpointer data);
