/* The probe “heap”: sampled allocations, and live objects. */

#include "libgprof/recorder/gprof-probes.h"

static void
start (void *unused)
{
  gprof_probe_report (GPROF_PROBE_HEAP, GPROF_PROBE_STATE_UNAVAILABLE,
                      "this build does not hook the allocator");
}

const GprofProbe gprof_probe_heap = { { [GPROF_HOOK_START] = start } };
