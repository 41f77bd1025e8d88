#pragma once

/* What the recorder keeps of each thread, beside its entry in the ring. */

#include "gprof-dispatcher.h"
#include "gprof-origin.h"
#include "gprof-ring-writer.h"
#include "gprof-walk.h"

/* How much of a thread's CPU time has become samples. */
typedef struct
{
  _Atomic int64_t origin;    /* readings of its CPU clock: where our interest began, */
  _Atomic int64_t accounted; /* and how far the samples reach */
  _Atomic int64_t credit;    /* what perf ticks have stood for beyond that */
  _Atomic int64_t user;      /* the kernel's own tick counts at the last timer tick */
  _Atomic int64_t system;
  _Atomic int64_t unclaimed; /* the time that no tick stood for, when one last read the clock */
  _Atomic int64_t last_tick; /* a time at which the thread was certainly running */
  _Atomic uint32_t n_ticks;
  _Atomic bool has_sample;
} GprofAccount;

/* What a stall is blamed on. */
typedef struct
{
  uintptr_t callback;
  char source[GPROF_SOURCE_NAME_SIZE];
  GprofOrigin origin;
} GprofCulpritName;

/* A dispatch that was seen to begin, and has not been seen to end. */
typedef struct
{
  _Atomic uintptr_t sp; /* the dispatcher's */
  const void *_Atomic source;
  _Atomic uintptr_t callback;
  const void *token;
  int64_t start;
  int64_t own_time; /* before the latest poll of a loop that it runs */
} GprofTimedDispatch;

/* A thread's watched main loops. It writes this, except where noted, and the handler and the watcher read it.
 */
typedef struct
{
  _Atomic int64_t turn_start;      /* zero without a loop; while it polls, minus the time when that began */
  _Atomic int64_t idle;            /* the time spent polling; while it polls, less the time when that began */
  _Atomic uintptr_t poll_key;      /* tells a nested loop's poll from the outer one's */
  const void *_Atomic record;      /* GLib's, of the dispatch that is going on */
  const void *_Atomic contexts[4]; /* the last that it has run */
  _Atomic int64_t stall_start;     /* of the last that has ended; */
  _Atomic int64_t stall_end;       /* the watcher clears this */

  _Atomic int64_t late_until; /* a run of late frames goes on until then */
  /* While on standby, how far its polls are written; otherwise zero. The watcher writes this too. */
  _Atomic int64_t idle_written;

  /* From whoever starts the recording: when that was. It may have been in the middle of a turn. */
  _Atomic int64_t unseen_since;
  /* While the watcher wants it, the handler publishes the bits of a GprofLoopPosition. */
  _Atomic bool wants_position;
  _Atomic uint64_t position;
  _Atomic int64_t position_time;

  _Atomic uint32_t n_timed;
  GprofTimedDispatch timed[8]; /* outermost first */
  GprofCulpritName longest;    /* in this turn */
} GprofLoopState;

/* As turn_start, but a turn from before the recording counts too. */
static inline int64_t
gprof_loop_state_get_turn_start (const GprofLoopState *loop)
{
  return atomic_load (&loop->turn_start) ?: atomic_load (&loop->unseen_since);
}

static inline bool
gprof_loop_state_has_context (const GprofLoopState *loop, const void *context)
{
  for (size_t i = 0; i < GPROF_LENGTH (loop->contexts); i++)
    if (gprof_load (&loop->contexts[i]) == context)
      return context != NULL;
  return false;
}

typedef struct
{
  _Alignas(64) _Atomic int32_t tid; /* zero in a free slot */
  _Atomic uint32_t serial;
  _Atomic int timer; /* the kernel's id plus one */
  void *_Atomic perf_page;
  _Atomic int perf_fd; /* plus one; long closed, but every perf tick names it */
  _Atomic bool has_exited;
  _Atomic bool is_settled;    /* all its CPU time is written, and ticks are ignored */
  _Atomic bool is_own;        /* the profiler's */
  _Atomic bool is_on_standby; /* see gprof-standby.h */
  GprofAccount account;
  GprofLoopState loop;
  GprofLabels labels;
} GprofThread;

/* Slot N goes with the ring's thread entry N. */
extern GprofThread gprof_threads[GPROF_MAX_THREADS];
extern _Atomic uint32_t gprof_n_thread_slots;
extern GPROF_THREAD_LOCAL GprofThread *gprof_this_thread;

GprofThread *gprof_thread_find (int32_t tid);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared */
#define GPROF_FOR_EACH_THREAD(thread)                                                                        \
  for (GprofThread *thread = gprof_threads;                                                                  \
       (thread) < gprof_threads + gprof_acquire (&gprof_n_thread_slots); (thread)++)                         \
    if (gprof_acquire (&(thread)->tid) != 0)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t
gprof_thread_get_index (const GprofThread *thread)
{
  return thread - gprof_threads;
}

static inline GprofThreadEntry *
gprof_thread_get_entry (const GprofThread *thread)
{
  return &gprof_ring->threads[gprof_thread_get_index (thread)];
}

typedef enum
{
  GPROF_CPU_CLOCK_TICKS,      /* user and system time, as the kernel's tick counts them */
  GPROF_CPU_CLOCK_USER_TICKS, /* user time, likewise */
  GPROF_CPU_CLOCK_EXACT,
} GprofCpuClock;

/* The kernel's encoding of a thread's clocks. TID is 0 for the caller. */
static inline clockid_t
gprof_thread_clock (int32_t tid, GprofCpuClock kind)
{
  return (clockid_t) (~(uint32_t) tid << 3 | 4 | kind);
}

/* Negative once the thread is gone. */
static inline int64_t
gprof_thread_read_cpu (const GprofThread *thread)
{
  return gprof_read_clock (gprof_thread_clock (gprof_load (&thread->tid), GPROF_CPU_CLOCK_EXACT));
}

typedef struct
{
  GprofActivity activity;
  int64_t time;
  int64_t duration;
  int64_t turn_start; /* as in GprofLoopState */
  uint32_t system_call;
  uint32_t depth;
} GprofRawSample;

/* Writes a record of THREAD whose body ends at BODY_END. */
static inline bool
gprof_thread_write (const GprofThread *thread, GprofLane *lane, GprofRecordType type, int64_t time,
                    const uint8_t *body_end, uint32_t depth)
{
  GprofRecord record = { type, gprof_load (&thread->serial), gprof_load (&thread->tid),
                         time, body_end - lane->body,        depth };

  return gprof_lane_write (gprof_writer, lane, &record);
}

void gprof_thread_write_sample (const GprofThread *thread, GprofLane *lane, const GprofRawSample *sample);
