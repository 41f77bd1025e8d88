#pragma once

/* Times the dispatches of watched contexts on stock GLib, by standing in for the dispatch member of each kind
 * of source. */

#include <glib.h>

typedef struct
{
  GMainContext *context;
  guint next_id;    /* the first that has not been looked at */
  guint highest_id; /* the highest that is known to have been used */
} GprofSourceScan;

/* Dispatches of CONTEXT are timed on the calling thread from now on. */
void gprof_dispatch_set_current (GMainContext *context);

/* Looks for new kinds of source. Call it on the context's thread, with the context unlocked. */
void gprof_dispatch_scan (GprofSourceScan *scan);
/* The same at the cost of one look-up, for the sources that directly follow those already seen. */
void gprof_dispatch_scan_newest (GprofSourceScan *scan);
