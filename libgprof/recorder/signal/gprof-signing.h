#pragma once

/* libunwind 1.6 gives up at DW_CFA_AARCH64_negate_ra_state, which says that a return address is signed from
 * there on. We strip every return address anyway, so libunwind is shown a DW_CFA_nop in its place. */

#include "gprof-memory.h"

/* Where one function's unwind instructions have it: once in the prologue, and once in each epilogue. */
typedef struct
{
  uintptr_t start;
  unsigned count;
  uint16_t offsets[64];
} GprofSigning;

void gprof_signing_find (GprofSigning *self, const GprofMemory *memory, uintptr_t start, uintptr_t end);

/* WORD is what was read at ADDRESS. */
uintptr_t gprof_signing_hide (const GprofSigning *self, uintptr_t address, uintptr_t word);
