#pragma once

/* The recorder's controls. There is one recorder in a process; any thread may call these. */

#include <pthread.h>
#include <signal.h>

#include "signal/gprof-heap-layout.h"

#define GPROF_MIN_INTERVAL (50 * GPROF_US)
#define GPROF_MAX_INTERVAL (10 * GPROF_SECOND)
#define GPROF_DEFAULT_INTERVAL GPROF_MS
#define GPROF_MIN_BUFFER_SIZE (UINT64_C (64) << 10)
#define GPROF_MAX_BUFFER_SIZE (UINT64_C (2) << 30)
#define GPROF_DEFAULT_BUFFER_SIZE (UINT64_C (16) << 20)
#define GPROF_SMALL_BUFFER_SIZE (UINT64_C (1) << 20)
#define GPROF_MIN_STALL GPROF_MS
#define GPROF_MAX_STALL (3600 * GPROF_SECOND)
#define GPROF_DEFAULT_STALL (50 * GPROF_MS)
#define GPROF_MIN_HEAP_INTERVAL UINT64_C (1)
#define GPROF_MAX_HEAP_INTERVAL (UINT64_C (1) << 30)
#define GPROF_DEFAULT_HEAP_INTERVAL (UINT64_C (64) << 10)

typedef struct
{
  int64_t interval;
  uint64_t buffer_size;
  int64_t stall_threshold; /* zero for none */
  GprofTickSource tick;
  uint32_t probes; /* a bit for each that is switched on */
  bool heap;       /* switches that probe on, whatever the above says */
  uint64_t heap_interval;
  GprofMode mode;
  bool has_buffer_size; /* as against the mode's default */
} GprofSettings;

typedef enum
{
  GPROF_RECORDER_DORMANT,
  GPROF_RECORDER_RECORDING,
  GPROF_RECORDER_PAUSED,
  GPROF_RECORDER_STOPPED,
} GprofRecorderState;

/* MESSAGE is for gettext, and NULL on success. ERROR is an errno value, or 0. */
typedef struct
{
  const char *message;
  int error;
} GprofFailure;

#define GPROF_SUCCESS ((GprofFailure){ NULL, 0 })

/* Where a reader finds a ring. The sizes are its own, as it cannot trust those in the header. */
typedef struct
{
  const GprofRing *tables;
  const uint8_t *data;
  uint32_t n_chunks;
  uint32_t chunk_size;
  const GprofHeapTables *heap; /* or NULL */
} GprofRingView;

/* Nonzero while recording. */
GPROF_RECORDER_API _Atomic int gprof_recorder_is_recording;

/* Keeps FLAG equal to the above, for the marker macros, which cannot see into this private library. */
GPROF_RECORDER_API void gprof_recorder_mirror (int *flag);

GPROF_RECORDER_API GprofRecorderState gprof_recorder_get_state (void);
/* Why the last start failed, if it did. */
GPROF_RECORDER_API GprofFailure gprof_recorder_get_failure (void);

/* Starting while started, and stopping while stopped, change nothing. A start empties the ring. */
GPROF_RECORDER_API GprofFailure gprof_recorder_start (const GprofSettings *settings);
GPROF_RECORDER_API GprofFailure gprof_recorder_stop (void);
GPROF_RECORDER_API GprofFailure gprof_recorder_pause (void);
GPROF_RECORDER_API GprofFailure gprof_recorder_resume (void);
GPROF_RECORDER_API void gprof_recorder_clear (void);

/* While held, ticks become unsampled time. Neither call takes a lock. */
GPROF_RECORDER_API void gprof_recorder_hold (void);
GPROF_RECORDER_API void gprof_recorder_release (void);

/* Between these, every thread is sampled in any mode. They nest. */
GPROF_RECORDER_API void gprof_recorder_begin_full (void);
GPROF_RECORDER_API void gprof_recorder_end_full (void);

/* TEXT is keys and values in turn, each ending in NUL. It is ignored before the first start. */
GPROF_RECORDER_API void gprof_recorder_set_metadata (const char *text, size_t length);

/* Lets the caller read the ring, which until the matching end is neither cleared nor replaced; writers go on.
 * False, and no end is due, before the first start. */
GPROF_RECORDER_API bool gprof_recorder_begin_reading (GprofRingView *view);
GPROF_RECORDER_API void gprof_recorder_end_reading (void);

/* The header alone, whose address never changes; NULL before the first start. */
GPROF_RECORDER_API const GprofRingHeader *gprof_recorder_get_header (void);

/* Brings the header's figures of memory up to date. */
GPROF_RECORDER_API void gprof_recorder_measure (void);

/* For the preload module. */
GPROF_RECORDER_API bool gprof_recorder_wants_new_thread (void);
GPROF_RECORDER_API void gprof_recorder_adopt_this_thread (void);
/* Arming a thread with perf takes a descriptor for a moment, while its creator may be counting on that
 * number. Then the creator arms it instead, and THREAD must wait for that. It must have the caller's signal
 * mask. */
GPROF_RECORDER_API bool gprof_recorder_arms_with_descriptor (void);
GPROF_RECORDER_API void gprof_recorder_adopt_new_thread (pthread_t thread);
/* The calling thread is about to take SIGNALS for itself. */
GPROF_RECORDER_API void gprof_recorder_yield_signals (const sigset_t *signals);
GPROF_RECORDER_API void gprof_recorder_note_handover (const char *application_id);
/* Returns whether a thread of ours has stepped aside; restoring it also starts one in a forked child. */
GPROF_RECORDER_API bool gprof_recorder_withdraw_watcher (void);
GPROF_RECORDER_API void gprof_recorder_restore_watcher (void);

/* Stops, for a process that exits. False if there is no recording, or it cannot be stopped in time. */
bool gprof_recorder_finish (int status);
