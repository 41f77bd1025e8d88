#pragma once

/* Switches the probes on and off, calls them, and keeps their states. A set of probes has a bit for each id.
 */

#include "../probes/table/gprof-probe-table.h"
#include "signal/gprof-layout.h"

/* The probes that are switched on, while recording; otherwise none. */
GPROF_RECORDER_API _Atomic uint32_t gprof_active_probes;

/* What a function that a probe has put into another library asks before it does anything. */
static inline bool
gprof_probe_is_active (GprofProbeId id)
{
  return (gprof_load (&gprof_active_probes) >> id & 1) != 0;
}

/* Says that a probe is on, or unavailable. REASON is a GPROF_MESSAGE(); with “on” it is NULL, or names what
 * is missing. It holds until the next report, also for later recordings. */
GPROF_RECORDER_API void gprof_probe_report (GprofProbeId id, GprofProbeState state, const char *reason);
GPROF_RECORDER_API GprofProbeState gprof_probe_get_state (GprofProbeId id, const char **reason);
GPROF_RECORDER_API const char *gprof_probe_get_name (GprofProbeId id);

/* Writes the state into the ring, which a report does only while recording. */
void gprof_probe_publish (GprofProbeId id);

/* For the probes that link with the library. Adding one again does nothing. */
GPROF_RECORDER_API void gprof_probes_add (GprofProbeId id, const GprofProbe *probe);
GPROF_RECORDER_API void gprof_probes_call (GprofHook hook, void *context);

GPROF_RECORDER_API uint32_t gprof_probes_get_defaults (void);
/* Reads changes to the defaults, such as “-frames,gtk-marks”. Returns NULL, or a sentence for gettext. */
const char *gprof_probes_parse (const char *text, uint32_t *probes);

/* For the recorder, as it is loaded and whenever its state changes. */
void gprof_probes_switch (uint32_t probes, bool is_recording);
