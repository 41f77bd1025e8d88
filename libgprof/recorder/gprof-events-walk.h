#pragma once

/* Apart from gprof-events.h, which readers include beside the profile's own GprofThread. */

#include "signal/gprof-thread.h"

/* Puts the calling thread's stack into LANE's, as for a marker, and returns its depth. */
uint32_t gprof_events_walk (const GprofThread *thread, GprofLane *lane, const GprofRegisters *caller);
