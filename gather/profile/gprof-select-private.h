#pragma once

#include "gprof-profile.h"

/* The metadata key that describes a selection, and the warning that it hides a pause of the profiler. */
#define GPROF_SELECTION_KEY "selection"
#define GPROF_HIDDEN_PAUSE_KEY "profiler-paused"
/* The metadata key of a capture that leaves out what was recorded before it, as a saved stall does. */
#define GPROF_EARLIER_TIME_KEY "earlier-time"

/* A part of a profile: what meets all of these. Zero selects everything, so that the last ten seconds are
 * { .last = 10 s }. Lists end with NULL, and each of their items must match something. */
typedef struct
{
  gboolean has_start;
  gboolean has_end;
  /* We chose the start, and nothing else is selected, so there are no options to describe. */
  gboolean is_automatic;
  gint64 start;
  gint64 end;
  /* Nanoseconds before the profile's end. */
  gint64 last;
  /* Names of interval markers; every thread is kept for their time. */
  char **markers;
  /* Names, which may hold * and ?, or ids. “main” is also each process's first thread. */
  char **threads;
  char **processes;
} GprofSelection;

/* Reads “2s..5s”, “2s..”, “..5s”, or “-10s..” for the last ten seconds. */
gboolean gprof_selection_parse_range (GprofSelection *self, const char *text, GError **error);

/* Returns a new reference, to PROFILE itself when everything is selected. Waits are cut to the selection.
 * Markers that reach into it, and the history of the whole run, stay whole. A heap keeps what was allocated
 * in the selected time, by any thread. */
GprofProfile *gprof_select (GprofProfile *profile, const GprofSelection *selection, GError **error);
