#pragma once

#include "gather/rings/gprof-recording-private.h"

/* Saves the seconds around stalls, for this process and for those that “gprofctl record” runs:
 *
 *   once a second:
 *     if (gprof_private_stall_is_due (&trigger, &latest, now, FALSE, &since))
 *       path = gprof_private_stall_save (a copy of the rings, since, folder, program, NULL, &error);
 *
 * Times are nanoseconds on the monotonic clock. */

#define GPROF_STALL_REASON "stall"

typedef struct
{
  /* 0 before the first stall. */
  guint64 serial;
  gint64 start;
  /* 0 while it lasts. */
  gint64 end;
} GprofLatestStall;

/* Begins as all zeroes. */
typedef struct
{
  GprofLatestStall seen;
  /* When the oldest stall that no capture holds was noticed, or 0, and when it began. */
  gint64 noticed;
  gint64 unsaved_since;
  gint64 next_allowed;
} GprofStallTrigger;

/* Whether to capture now, and from when. Stalls that come too soon after a capture wait for the next one.
 * IS_LAST says that the recording has ended, so that nothing is left waiting. */
GPROF_PRIVATE gboolean gprof_private_stall_is_due (GprofStallTrigger *self, const GprofLatestStall *latest,
                                                   gint64 now, gboolean is_last, gint64 *since);

/* Writes RECORDING from SINCE on into FOLDER, keeps that within its budget, and returns the file's path. It
 * frees RECORDING. */
GPROF_PRIVATE char *gprof_private_stall_save (GprofRecording *recording, gint64 since, const char *folder,
                                              const char *program, const GprofMonitor *monitor,
                                              GError **error);
