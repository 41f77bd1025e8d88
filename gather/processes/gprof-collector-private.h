#pragma once

/* Receives other processes' rings, on a thread of its own. It reads a ring itself, so a process that hangs or
 * dies loses nothing and delays nobody. A dead process's ring is shrunk to what it used. */

#include "gather/rings/gprof-recording-private.h"

/* What the rings of dead processes may take together; past that, the oldest are dropped and counted. */
#define GPROF_DEAD_RINGS_BUDGET (64 << 20)
#define GPROF_MAX_LIVE_RINGS 4096
#define GPROF_MAX_WATCHED_PROCESSES 256

typedef struct _GprofCollector GprofCollector;

/* Takes LISTENER, from gprof_handoff_listen(). */
GprofCollector *gprof_collector_new (int listener, GError **error);
void gprof_collector_free (GprofCollector *self);

/* Starts the thread; until then, rings queue up. FIRST, or -1, comes first in profiles and is never dropped.
 */
gboolean gprof_collector_start (GprofCollector *self, pid_t first, GError **error);
/* For a caller that has reaped the first process. */
void gprof_collector_set_first_status (GprofCollector *self, int wait_status);

/* Waits until the first process says that it is exiting, or PIDFD becomes readable. It is let go when the
 * collector is freed. */
void gprof_collector_wait_for_first (GprofCollector *self, int pidfd);

/* Adds the rings of the processes that were alive after SINCE, to be read up to UNTIL, and notes about those
 * that are missing. */
void gprof_collector_copy (GprofCollector *self, GprofRecording *recording, gint64 since, gint64 until);

/* What the rings say so far. */
typedef struct
{
  gboolean has_first;   /* whether the first process has sent a ring */
  char failure[256];    /* why it has not, if it said */
  gboolean has_drawn;   /* whether any process has drawn a frame */
  gboolean is_learning; /* the names of the classes that the first frame made */
  guint32 stall_serial; /* of the latest stall in any process, as in gprof_ring_read_stall() */
  gint64 stall_start;
  gint64 stall_end;
} GprofCollectorNews;

GprofCollectorNews gprof_collector_get_news (GprofCollector *self);

/* Frees the rings that ended before SINCE, and no longer counts such ones as dropped. */
void gprof_collector_forget_before (GprofCollector *self, gint64 since);

/* The bytes that the copies of dead processes' rings take. */
gsize gprof_collector_get_size (GprofCollector *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofCollector, gprof_collector_free)
