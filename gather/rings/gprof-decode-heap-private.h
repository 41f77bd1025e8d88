#pragma once

#include "gprof-decoder-private.h"

/* Between gprof_decode_frames_begin() and its end. Only the last program that a process ran gets a heap. */
void gprof_decode_heap (GprofDecoder *self);
