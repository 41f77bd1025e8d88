#pragma once

#include "gprof-array-private.h"
#include "gprof-heap.h"

/* Makes a GprofProfile. Every function copies what it is given, and turns text into valid UTF-8; NULL
 * becomes empty wherever the profile promises a string. Indices must be valid: check foreign input first.
 * Once memory is refused, the indices that it returns are valid but mean nothing, and finishing fails. */
typedef struct _GprofBuilder GprofBuilder;

/* One row of GprofSamples. */
typedef struct
{
  gint64 time;
  gint64 duration;
  guint32 stack;
  guint32 event_delay;
  GprofSampleState state;
} GprofSample;

static inline GprofSample
gprof_samples_get (const GprofSamples *samples, guint32 i)
{
  return (GprofSample){ samples->times[i], samples->durations[i], samples->stacks[i],
                        samples->event_delays[i], samples->states[i] };
}

GprofBuilder *gprof_builder_new (void);
void gprof_builder_free (GprofBuilder *self);

/* Sorts samples and markers by time and hands the profile over. The builder can then only be freed.
 * Returns NULL if memory was refused: see gprof_fail_for_memory(). */
GprofProfile *gprof_builder_finish (GprofBuilder *self, const GprofProfileInfo *info);

/* The flag for arrays that feed the builder, so that it fails when one of them does. */
gboolean *gprof_builder_get_failed (GprofBuilder *self);
/* A copy of DATA that lives as long as the profile, or NULL if memory is refused. */
gpointer gprof_builder_keep (GprofBuilder *self, gconstpointer data, gsize size);

/* The profile so far, to read rows from. Its stacks are not there yet, and rows move when others are added.
 */
GprofProfile *gprof_builder_peek (GprofBuilder *self);

/* These return the index of an equal row where there is one. Libraries are equal by path and build id, and
 * keep the better symbol level. Functions that differ only in DISCRIMINATOR stay apart. A schema whose name
 * is taken by other fields gets a number after it. */
guint32 gprof_builder_add_library (GprofBuilder *self, const GprofLibrary *library);
guint32 gprof_builder_add_symbol (GprofBuilder *self, const GprofSymbol *symbol);
guint32 gprof_builder_add_function (GprofBuilder *self, const GprofFunction *function, guint64 discriminator);
guint32 gprof_builder_add_frame (GprofBuilder *self, const GprofFrame *frame);
guint32 gprof_builder_add_stack (GprofBuilder *self, guint32 parent, guint32 frame);
guint32 gprof_builder_add_schema (GprofBuilder *self, const GprofSchema *schema);

/* The script functions, without a file, that stand for what an interpreter does. Stored profiles have these.
 */
#define GPROF_FUNCTION_NAME_COLLECTING "[collecting garbage]"
#define GPROF_FUNCTION_NAME_GIL "[waiting for the GIL]"

/* The history of what a process has mapped for itself, of which its heap is a part. */
#define GPROF_SERIES_NAME_ANONYMOUS "Anonymous memory"

/* A frame that has only a name, such as a label or a cut. */
guint32 gprof_builder_add_named_frame (GprofBuilder *self, GprofFunctionKind kind, const char *name);
/* The leaf of a sample that was not running. SYSTEM_CALL may be NULL, and counts only for a blocked one. */
guint32 gprof_builder_add_wait_frame (GprofBuilder *self, GprofWaitKind wait, const char *system_call);
/* A frame without a symbol, in a function named after ADDRESS. LIBRARY may be GPROF_NONE. */
guint32 gprof_builder_add_address_frame (GprofBuilder *self, guint32 library, guint64 address);

/* These always add a row. A thread's samples and n_markers are ignored. */
guint32 gprof_builder_add_process (GprofBuilder *self, const GprofProcess *process);
guint32 gprof_builder_add_thread (GprofBuilder *self, const GprofThread *thread);
void gprof_builder_add_sample (GprofBuilder *self, guint32 thread, const GprofSample *sample);
void gprof_builder_add_marker (GprofBuilder *self, guint32 thread, const GprofMarker *marker);
void gprof_builder_add_series (GprofBuilder *self, const GprofSeries *series);
void gprof_builder_add_note (GprofBuilder *self, const GprofNote *note);

/* At most one for each process. Its counts of rows are ignored. */
guint32 gprof_builder_add_heap (GprofBuilder *self, const GprofHeap *heap);
/* In any order. A size of 0 counts as 1, and a weight as at least the size. */
void gprof_builder_add_heap_block (GprofBuilder *self, guint32 heap, const GprofHeapBlock *block);
void gprof_builder_add_heap_total (GprofBuilder *self, guint32 heap, const GprofHeapTotal *total);
/* In any order. Rows that differ only in their counts become one, so coarse times keep the table small. */
void gprof_builder_add_heap_objects (GprofBuilder *self, guint32 heap, const GprofHeapObjects *objects);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofBuilder, gprof_builder_free)
