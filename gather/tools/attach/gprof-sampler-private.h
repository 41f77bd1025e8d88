#pragma once

#include "gather/rings/gprof-recording-private.h"
#include "libgprof/recorder/gprof-recorder.h"

#define GPROF_DEFAULT_REMOTE_INTERVAL (5 * GPROF_MS)

/* Records a process from outside. */
typedef struct _GprofSampler GprofSampler;

/* Of SETTINGS, it uses the interval, the stall threshold and the probes. */
GprofSampler *gprof_sampler_new (pid_t pid, const GprofSettings *settings, GError **error);
void gprof_sampler_free (GprofSampler *self);

/* Looks at each thread once. Returns when the next round is due, or 0 if the process has ended. */
gint64 gprof_sampler_run_round (GprofSampler *self);

/* Waits a moment for the stops that are under way, and returns whether none is left. */
gboolean gprof_sampler_settle (GprofSampler *self);

/* For how long the main loop has been in its present turn, or 0. */
gint64 gprof_sampler_measure_turn (GprofSampler *self);

/* Where the process's sandbox has debug files of its own. */
GStrv gprof_sampler_list_debug_dirs (GprofSampler *self);

/* The sampler can then only be freed. PIDFD, which may be -1, tells how the process has ended. */
GprofRecording *gprof_sampler_finish (GprofSampler *self, int pidfd, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofSampler, gprof_sampler_free)
