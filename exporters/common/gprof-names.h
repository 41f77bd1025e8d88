#pragma once

#include <gprof.h>

/* Most viewers tell functions apart by name alone, and processes and threads by id alone. These names and
 * ids are unique in a profile, and the names are one printable line. */
typedef struct
{
  GStrv functions; /* has one more than the profile, for time without a stack */
  GStrv processes; /* such as "demo (100)" */
  GStrv threads;
  gint32 *pids;
  gint32 *tids;
} GprofNames;

/* SEPARATORS are the ASCII characters that the format cannot have in a name. */
void gprof_names_init (GprofNames *self, GprofProfile *profile, const char *separators);
void gprof_names_clear (GprofNames *self);

/* Whether the note is a loss or a warning. */
gboolean gprof_note_is_caveat (const GprofNote *note);

/* The note as one printable line of English. */
char *gprof_names_describe_note (const GprofNames *self, const GprofNote *note);

/* A stack's functions on one line, from the outermost. */
char *gprof_names_describe_stack (const GprofNames *self, GprofProfile *profile, guint32 stack);

/* What is unknown about a marker's times, or NULL. */
const char *gprof_describe_phase (GprofMarkerPhase phase);

/* A marker's payload, as in "source: redraw, priority: 120". */
char *gprof_describe_payload (GprofProfile *profile, const GprofMarker *marker);
