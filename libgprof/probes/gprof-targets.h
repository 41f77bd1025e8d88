#pragma once

#include "../recorder/gprof-proc.h"
#include "../recorder/signal/gprof-layout.h"

/* Fills in the file, the peer or the child that CALL waits for, if it can tell. It was made in the process
 * OTHER, or in this one if that is 0. It searches other processes only for a thread that IS_IN_TURN of its
 * loop, and copies a socket only if it HAS_OWN_DESCRIPTORS. */
void gprof_targets_describe (int32_t other, const GprofBlockedCall *call, bool is_in_turn,
                             bool has_own_descriptors, GprofAwaited *awaited);
