#pragma once

#include "gprof-remote-python-private.h"
#include "gprof-timeline-private.h"

/* The keys of the warnings that are about this one recording, and not about the method. */
#define GPROF_REMOTE_WARNINGS                                                                                \
  "frozen-before unproven-stalls process-stopped not-traceable unknown-interpreter"

/* What is known of a process that was sampled from outside, besides its threads. */
typedef struct
{
  pid_t pid;
  pid_t parent_pid;
  char *id;
  GStrv arguments;
  char *executable;
  char *flatpak_id;
  gboolean has_own_clock;

  gint64 end;
  gboolean has_ended;
  int wait_status; /* or -1 */
  gboolean is_stopped;
  gboolean has_loop;
  guint32 probes; /* those that were asked for */
  GprofPythonPresence python;

  guint64 n_stops;
  guint64 stop_total;
  guint64 stop_min;
  guint64 stop_max;
  guint64 n_refused;
  guint64 n_incomplete;
  guint64 n_too_deep;
} GprofRemoteProcess;

/* Reads the first group of members, at the start and after each exec. Returns FALSE if it is too early
 * for that. */
gboolean gprof_remote_process_identify (GprofRemoteProcess *self);
void gprof_remote_process_clear (GprofRemoteProcess *self);

/* The first comes before any thread's row, and the second after all of them. It returns NULL if memory was
 * refused. */
void gprof_remote_process_add_row (const GprofRemoteProcess *self, const GprofTimelineContext *context);
GprofProfile *gprof_remote_process_finish (const GprofRemoteProcess *self,
                                           const GprofTimelineContext *context);
