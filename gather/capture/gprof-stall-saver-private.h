#pragma once

#include <glib.h>

/* When to save the seconds around stalls, for this process and for those that “gprofctl record” runs:
 *
 *   at least once in GPROF_HANG:
 *     if (gprof_stall_is_due (&trigger, &latest, now, FALSE, &since))
 *       save the recording from SINCE on
 *
 * Times are nanoseconds on the monotonic clock. */

#define GPROF_STALL_REASON "stall"

/* A stall this long is saved at once, and again when it has ended. That leaves a second for writing the file
 * of a freeze that is killed after two. */
#define GPROF_HANG G_GINT64_CONSTANT (1000000000)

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
  /* The starts of the last stall that was saved as a hang, and of one whose end no capture holds, or 0. */
  gint64 saved_hang;
  gint64 partly_saved;
} GprofStallTrigger;

/* Whether to capture now, and from when. Stalls that come too soon after a capture wait for the next one,
 * unless they are hangs. IS_LAST says that the recording has ended, so that nothing is left waiting. */
gboolean gprof_stall_is_due (GprofStallTrigger *self, const GprofLatestStall *latest, gint64 now,
                             gboolean is_last, gint64 *since);
