#pragma once

#include "gather/gprof-monitor-private.h"
#include "gprof-profile.h"
#include "gprof-ring-copy-private.h"

/* The metadata key of the CPU time that the profiler's threads have used in a process. */
#define GPROF_OWN_CPU_KEY "profiler-cpu-time"

/* Private copies of one or more processes' rings. */
typedef struct _GprofRecording GprofRecording;

/* Copies this process's ring, and those of the children that it follows, to be read up to UNTIL on the
 * monotonic clock. Fails with GPROF_ERROR_NOT_STARTED, saying how to start, before any start. */
GPROF_PRIVATE GprofRecording *gprof_private_recording_copy_own (gint64 until, GError **error);
/* The same, for a profile that will be cut to what is after SINCE and within LAST of its end. Either may be
 * 0. */
GprofRecording *gprof_recording_copy_own_part (gint64 since, gint64 last, gint64 until, GError **error);
/* What came before this time will be cut off, as the first ring says. */
gint64 gprof_recording_get_from (GprofRecording *self);
GPROF_PRIVATE GprofRecording *gprof_private_recording_new (void);
GPROF_PRIVATE void gprof_private_recording_free (GprofRecording *self);

/* Takes a reference. The first ring's process is the profile's first. */
GPROF_PRIVATE void gprof_private_recording_add_ring (GprofRecording *self, GprofRingCopy *ring);

/* Adds a note to the first process. Metadata replaces what the ring holds under the same key. */
GPROF_PRIVATE void gprof_private_recording_add_note (GprofRecording *self, const GprofNote *note);

/* How many bytes the copies take. */
GPROF_PRIVATE gsize gprof_private_recording_get_size (GprofRecording *self);

/* Makes a profile whose native frames have addresses and no names yet. It has the notes about losses, the
 * machine and the tick source, and the recorder's memory in other processes. This process's own ring can be
 * decoded only once. */
GPROF_PRIVATE GprofProfile *gprof_private_recording_decode (GprofRecording *self, const GprofMonitor *monitor,
                                                            GError **error);

/* A command line that a shell splits into ARGUMENTS again. */
GPROF_PRIVATE char *gprof_private_quote_arguments (char **arguments);

/* Calls FUNC for each fact, loss and part of the memory of this process's recorder, without copying the ring.
 * Only the memory is there before any start. */
typedef void (*GprofNoteFunc) (const GprofNote *note, gpointer data);
void gprof_describe_own_recorder (GprofNoteFunc func, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofRecording, gprof_private_recording_free)
