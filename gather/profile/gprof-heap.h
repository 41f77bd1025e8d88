#pragma once

#include "gprof-profile.h"

G_BEGIN_DECLS

/* A profile owns these structures, as it does those of gprof-profile-types.h. */

/**
 * GprofHeap:
 * @process: the index of its process, which has no other heap
 * @start: since when allocations were watched, which may be long before the profile begins
 * @end: until when; what is called live had not been freed when the recording ended
 * @interval: the mean number of allocated bytes between two samples, as it was set
 * @last_interval: that mean at the end, which is larger if there were too many live samples to keep
 * @in_use: the bytes in use by the allocator's own count, with those from before @start, or 0 if unknown
 * @in_use_at_start: that count at @start, or 0 if unknown
 * @has_slices: whether GLib's slice allocator was on, so that its slabs are seen and its slices are not
 * @has_objects: whether instances of types were counted
 * @n_missed_objects: how many instances were not counted, for lack of room
 * @is_selection: whether it holds only what was allocated in a selected time, and so has no totals
 * @n_blocks: the number of its [struct@Gprof.HeapBlock] rows
 * @n_totals: the number of its [struct@Gprof.HeapTotal] rows
 * @n_objects: the number of its [struct@Gprof.HeapObjects] rows
 *
 * What one process allocated while it was watched.
 *
 * Since: 1.1
 */
typedef struct
{
  guint32 process;
  gint64 start;
  gint64 end;
  guint64 interval;
  guint64 last_interval;
  guint64 in_use;
  guint64 in_use_at_start;
  gboolean has_slices;
  gboolean has_objects;
  guint64 n_missed_objects;
  gboolean is_selection;
  guint32 n_blocks;
  guint32 n_totals;
  guint32 n_objects;
} GprofHeap;

/**
 * GprofHeapBlock:
 * @time: when it was allocated
 * @address: where it is
 * @size: its size in bytes, at least 1
 * @weight: the live bytes that it stands for: @size divided by its chance of being sampled. A sum of weights
 *   has the variance Σ @weight × (@weight − @size).
 * @stack: the index of the stack that allocated it, or `GPROF_NONE`
 * @tid: the kernel id of the thread that did, which need not be among the profile's threads
 *
 * A sampled allocation that is live.
 *
 * Since: 1.1
 */
typedef struct
{
  gint64 time;
  guint64 address;
  guint64 size;
  guint64 weight;
  guint32 stack;
  gint32 tid;
} GprofHeapBlock;

/**
 * GprofHeapTotal:
 * @bytes: an estimate of the bytes
 * @count: an estimate of the number of allocations
 * @n_samples: the samples behind both, whose relative error is at most about 1 / √@n_samples
 * @stack: the index of the stack, or `GPROF_NONE`; several rows may have the same
 *
 * All that one stack allocated, whether or not it was freed.
 *
 * Since: 1.1
 */
typedef struct
{
  guint64 bytes;
  guint64 count;
  guint64 n_samples;
  guint32 stack;
} GprofHeapTotal;

/**
 * GprofHeapObjects:
 * @time: when they were created
 * @type_name: their type, such as `GtkLabel`; empty if it was not found
 * @count: how many they are, exactly
 * @stack: the index of the stack that created them, or `GPROF_NONE`
 *
 * Live instances of one type that one stack created at about one time.
 *
 * Since: 1.1
 */
typedef struct
{
  gint64 time;
  const char *type_name;
  guint32 count;
  guint32 stack;
} GprofHeapObjects;

GPROF_AVAILABLE_IN_1_1 guint32 gprof_profile_get_n_heaps (GprofProfile *self);
GPROF_AVAILABLE_IN_1_1 const GprofHeap *gprof_profile_get_heap (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_1 const GprofHeapBlock *gprof_profile_get_heap_block (GprofProfile *self, guint32 heap,
                                                                           guint32 index);
GPROF_AVAILABLE_IN_1_1 const GprofHeapTotal *gprof_profile_get_heap_total (GprofProfile *self, guint32 heap,
                                                                           guint32 index);
GPROF_AVAILABLE_IN_1_1 const GprofHeapObjects *gprof_profile_get_heap_objects (GprofProfile *self,
                                                                               guint32 heap, guint32 index);

G_END_DECLS
