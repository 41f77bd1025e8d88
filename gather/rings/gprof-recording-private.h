#pragma once

#include "gather/profile/gprof-monitor-private.h"
#include "gather/symbols/gprof-learned-names-private.h"
#include "gprof-profile.h"
#include "gprof-ring-copy-private.h"

/* The metadata key of the CPU time that the profiler's threads have used in a process. */
#define GPROF_OWN_CPU_KEY "profiler-cpu-time"

/* Private copies of one or more processes' rings. */
typedef struct _GprofRecording GprofRecording;

/* Copies this process's ring, to be read up to UNTIL on the monotonic clock. Fails with
 * GPROF_ERROR_NOT_STARTED, saying how to start, before any start. */
GprofRecording *gprof_recording_copy_own (gint64 until, GError **error);
typedef void (*GprofAddRingsFunc) (GprofRecording *recording, gint64 since, gint64 until);
/* The same, with what ADD_CHILDREN adds, for a profile that will be cut to what is after SINCE and within
 * LAST of its end. Either may be 0. */
GprofRecording *gprof_recording_copy_own_part (gint64 since, gint64 last, gint64 until,
                                               GprofAddRingsFunc add_children, GError **error);
/* What came before this time will be cut off, as the first ring says. */
gint64 gprof_recording_get_from (GprofRecording *self);
GprofRecording *gprof_recording_new (void);
/* For a source without rings. PROFILE is what decoding gives, once. */
GprofRecording *gprof_recording_new_take_profile (GprofProfile *profile);
void gprof_recording_free (GprofRecording *self);

/* Takes a reference. The first ring's process is the profile's first. */
void gprof_recording_add_ring (GprofRecording *self, GprofRingCopy *ring);

/* Adds a note to the first process. Metadata replaces what the ring holds under the same key. */
void gprof_recording_add_note (GprofRecording *self, const GprofNote *note);

/* Sends its rings and notes, or receives them into a new recording. */
void gprof_recording_pass (GprofRecording *self, GprofChannel *channel);

/* How many bytes the copies take. */
gsize gprof_recording_get_size (GprofRecording *self);

/* Makes a profile whose native frames have addresses and no names yet. It has the notes about losses, the
 * machine and the tick source, and the recorder's memory in other processes. This process's own ring can be
 * decoded only once. */
GprofProfile *gprof_recording_decode (GprofRecording *self, const GprofMonitor *monitor, GError **error);

/* Adds what the processes knew about their functions to NAMES. */
void gprof_recording_decode_learned (GprofRecording *self, GprofLearnedNames *names);

/* A command line that a shell splits into ARGUMENTS again. */
char *gprof_quote_arguments (char **arguments);
/* An interpreter's process is named after the script or module that it was given. */
char *gprof_name_process (char **arguments);
/* What names the monotonic clock; empty if it is unknown. */
char *gprof_read_boot_id (void);

/* Calls FUNC for each fact, loss and part of the memory of this process's recorder, without copying the ring.
 * Only the memory is there before any start. */
typedef void (*GprofNoteFunc) (const GprofNote *note, gpointer data);
void gprof_describe_own_recorder (GprofNoteFunc func, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofRecording, gprof_recording_free)
