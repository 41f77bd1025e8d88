#pragma once

#include "gprof-builder-private.h"

/* Carries rows from a profile into a builder, each at most once and only when asked for. Whatever derives
 * one profile from others is built on it. */
typedef struct _GprofCopier GprofCopier;

/* How a copy differs from its source. Any member may be NULL. Each gets a row that it may change, whose
 * indices are the source's; returning FALSE leaves the row out, with all that belongs to it. */
typedef struct
{
  void (*library) (GprofLibrary *library, guint32 index, gpointer data);
  void (*function) (GprofFunction *function, gpointer data);
  gboolean (*process) (GprofProcess *process, guint32 index, gpointer data);
  gboolean (*thread) (GprofThread *thread, guint32 index, gpointer data);
  gboolean (*marker) (GprofMarker *marker, guint32 thread, gpointer data);
  gboolean (*series) (GprofSeries *series, gpointer data);
  gboolean (*note) (GprofNote *note, gpointer data);
  /* Replaces the copying of one sample: call gprof_copier_add_sample() for it any number of times. */
  void (*sample) (GprofCopier *copier, const GprofSample *sample, guint32 thread, gpointer data);
  /* Replaces the copying of the source's FRAME: returns the builder's stack that PARENT grows into. */
  guint32 (*frame) (GprofCopier *copier, guint32 parent, guint32 frame, gpointer data);
  void (*field) (GprofField *field, gpointer data);
  gboolean (*heap) (GprofHeap *heap, gpointer data);
  gboolean (*heap_block) (GprofHeapBlock *block, gpointer data);
  gboolean (*heap_objects) (GprofHeapObjects *objects, gpointer data);
} GprofCopyEdits;

/* Lets the next gprof_copier_copy_all() take PROFILE's samples and markers, so that they are never in memory
 * twice. Afterwards only their counts can be read. PROFILE may be NULL, and is returned. */
GprofProfile *gprof_profile_set_disposable (GprofProfile *profile);

GprofCopier *gprof_copier_new (GprofBuilder *builder, GprofProfile *source, const GprofCopyEdits *edits,
                               gpointer data);
void gprof_copier_free (GprofCopier *self);

/* Each takes an index of the source, or GPROF_NONE, and returns the builder's. */
guint32 gprof_copier_map_library (GprofCopier *self, guint32 library);
guint32 gprof_copier_map_frame (GprofCopier *self, guint32 frame);
guint32 gprof_copier_map_stack (GprofCopier *self, guint32 stack);
guint32 gprof_copier_map_schema (GprofCopier *self, guint32 schema);

/* Copies every process, with its threads, samples, markers, series, notes and heap. */
void gprof_copier_copy_all (GprofCopier *self);
/* Copies one heap alone, for the builder's PROCESS, with OFFSET added to its times. */
void gprof_copier_copy_heap (GprofCopier *self, guint32 index, guint32 process, gint64 offset);
/* Adds a sample, whose stack is the source's, to the thread that is being copied. */
void gprof_copier_add_sample (GprofCopier *self, const GprofSample *sample);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofCopier, gprof_copier_free)
