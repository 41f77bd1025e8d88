#pragma once

#include "gprof-remote-stack-private.h"
#include "libgprof/recorder/gprof-glib-layout.h"
#include "libgprof/recorder/gprof-proc.h"
#include "libgprof/recorder/signal/gprof-records.h"

/* A GMainContext is no longer than this. */
#define GPROF_CONTEXT_WORDS 26

/* What GLib says of a thread's dispatch at one moment. */
typedef struct
{
  /* Zero until they are found. */
  guint64 record_address;
  guint64 context_address;

  GprofDispatchRecord record; /* zeros outside of any dispatch */
  GprofSource source;
  GprofPlainCallback callback;
  char name[GPROF_MAX_NAME + 1];
  guint64 context[GPROF_CONTEXT_WORDS];
} GprofLoopCopy;

/* For a thread that stands still. DESCRIPTOR is somewhere in glibc's for it. Any of our threads may call it.
 */
void gprof_loop_copy_take (GprofLoopCopy *self, pid_t tid, guint64 descriptor);

typedef enum
{
  GPROF_LOOP_OUTSIDE,
  GPROF_LOOP_IDLE,
  GPROF_LOOP_IN_TURN,
} GprofLoopPlace;

/* Where a thread is in the default main context's loop. */
typedef struct
{
  GprofLoopPlace place;
  /* GLib's note of the time, which is taken anew in each turn that needs it; and whether this one has. */
  gint64 time;
  gboolean is_time_fresh;
  guint64 work;     /* tells one source from another, or else one callee of the loop; may be 0 */
  guint32 callback; /* a stack, or GPROF_NONE */
  char source[GPROF_MAX_NAME + 1];
} GprofLoopSpot;

/* The GLib of another process. It begins as zeros. */
typedef struct
{
  GprofAddressSpace *space;
  GprofModule *glib; /* or NULL */
  GprofCode loops[3];
  guint64 kinds[6];
  guint64 record_address;
  guint64 context_address; /* of the default one */
} GprofRemoteLoop;

/* After each reload of SPACE. */
void gprof_remote_loop_find (GprofRemoteLoop *self, GprofAddressSpace *space);

/* POLL is the call that the thread waits in, if that is a poll, and else NULL. */
GprofLoopSpot gprof_remote_loop_locate (GprofRemoteLoop *self, GprofLoopCopy *copy,
                                        const GprofRemoteStack *stack, const GprofBlockedCall *poll,
                                        GprofBuilder *builder);
