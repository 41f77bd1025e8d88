#pragma once

#include <glib.h>

#include "gather/profile/gprof-array-private.h"
#include "gprof-channel-private.h"
#include "gprof-heap-copy-private.h"
#include "gprof-profile.h"
#include "libgprof/recorder/gprof-recorder.h"

/* Far beyond any real clock, and small enough that sums of times cannot overflow. */
#define GPROF_MAX_TIME (G_GINT64_CONSTANT (1) << 60)

typedef struct
{
  const guint8 *data;
  guint32 size;
  guint32 n_records;
} GprofChunkCopy;

typedef struct
{
  GprofLearnedFunction *functions;
  GprofLearnedType *types;
  char *text;
  guint32 n_functions;
  guint32 n_types;
  guint32 text_length;
} GprofLearnedCopy;

/* Parts of the loops' entries, each with its thread's serial. */
typedef struct
{
  guint32 thread;
  GprofDispatchSum sum;
} GprofSumCopy;

typedef struct
{
  guint32 thread;
  GprofOpenStarvation starvation;
} GprofStarvationCopy;

/* The used parts of a ring, in private memory. The ring may have been anybody's: the counts here are those of
 * the arrays, the header's times are in range and text ends in NUL, but nothing else has been checked.
 * A new pointer also needs a line in gprof_ring_copy_pass(). */
typedef struct
{
  GprofTickCost tick_cost;
  GprofRingHeader header;
  gatomicrefcount references;
  guint32 history_length;
  char *variable_warning;
  char **arguments;
  char **metadata; /* keys and values in turn */
  guint32 history_counters[GPROF_HISTORY_COUNTERS];
  GprofHistoryRow *history;
  GprofThreadEntry *threads;
  GprofSumCopy *sums;
  GprofStarvationCopy *starvations;
  guint32 n_sums;
  guint32 n_starvations;
  GprofModuleEntry *modules;
  guint8 *module_is_replaced;
  guint64 *returns;
  GHashTable *interval_names; /* by index; few are used, and a collector keeps thousands of copies */
  char *strings;
  GprofLearnedCopy learned;
  char *scripts;
  GprofHeapCopy heap;
  GprofChunkCopy *chunks; /* oldest first */
  guint32 n_chunks;
  gboolean lacks_memory; /* so all records are counted as lost */
  GprofArray data;
  gsize size;
  gint64 last_sign_of_life;

  /* What the one who took the copy knows. */
  gint64 from;
  gint64 until;
  pid_t sender; /* as the kernel named it to the reader, or 0 */
  GprofEnding ending;
  int ending_code;
  gboolean is_own;
} GprofRingCopy;

/* Never delays the writers: a chunk that they recycle meanwhile is counted as lost, and so is an entry of a
 * table that stays half-changed. Of the records before FROM, which may be 0, it can leave out those that do
 * not affect the time after it. */
GprofRingCopy *gprof_ring_copy_new (const GprofRingView *view, gint64 from, gint64 until);
GprofRingCopy *gprof_ring_copy_ref (GprofRingCopy *self);
void gprof_ring_copy_unref (GprofRingCopy *self);

/* Sends SELF and returns NULL, or receives a new copy, which is only fit to be freed if CHANNEL has failed.
 */
GprofRingCopy *gprof_ring_copy_pass (GprofRingCopy *self, GprofChannel *channel);

void gprof_ring_copy_drop_chunks (GprofRingCopy *self);

/* Finds the modules without a build id whose files are no longer those that were loaded. */
void gprof_ring_copy_check_files (GprofRingCopy *self);

/* When the recording stopped, or else when the copy was taken. */
gint64 gprof_ring_copy_get_end (const GprofRingCopy *self);

/* Empty for a reference that is out of range. */
const char *gprof_ring_copy_get_string (const GprofRingCopy *self, guint reference);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofRingCopy, gprof_ring_copy_unref)
