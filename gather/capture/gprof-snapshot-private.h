#pragma once

#include <glib.h>

#include "libgprof/gprof-private.h"

/* The main thread's one step in a capture: pause sampling, collect the metadata, note where the ring ends. */
typedef struct _GprofSnapshot GprofSnapshot;

#define GPROF_STALE_METADATA_KEY "stale-metadata"

/* Takes the step at once on the main thread, and asks the main thread for it from any other. */
GPROF_PRIVATE GprofSnapshot *gprof_private_snapshot_request (void);
GPROF_PRIVATE void gprof_private_snapshot_free (GprofSnapshot *self);

/* Waits until the main thread has answered or is 250 ms late, and then takes the step itself. Returns the
 * metadata, an a{ss} that stays the snapshot's. */
GVariant *gprof_snapshot_wait (GprofSnapshot *self, gint64 *until, gboolean *is_stale);
