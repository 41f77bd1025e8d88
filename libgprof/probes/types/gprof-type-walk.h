#pragma once

#include "libgprof/recorder/signal/gprof-memory.h"

/* Learns the functions of the classes that were made since the last call, once GObject has been found.
 * Returns false if it stopped at DEADLINE, and then goes on from there at the next call. */
bool gprof_type_walk (const GprofMemory *memory, int64_t deadline);
