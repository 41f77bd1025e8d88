#pragma once

/* All that the recorder knows of the processor. Each architecture has one header and one source file. */

#include <ucontext.h>

#include "gprof-base.h"

/* Where a stack walk is. */
typedef struct
{
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
} GprofRegisters;

#if defined(__x86_64__)
#include "gprof-arch-x86-64.h"
#elif defined(__aarch64__)
#include "gprof-arch-aarch64.h"
#endif

/* The registers of whoever called the function that uses this. */
#define GPROF_CALLER()                                                                                       \
  ((GprofRegisters){ (uintptr_t) __builtin_return_address (0), (uintptr_t) __builtin_dwarf_cfa (),           \
                     *(uintptr_t *) __builtin_frame_address (0) })

/* Where a ucontext_t keeps the register with this DWARF number. */
size_t gprof_arch_get_register_offset (unsigned number);

/* CODE is the GPROF_ARCH_CODE_SIZE bytes from, or before, a return address. */
bool gprof_arch_is_signal_return (const uint8_t *code);
bool gprof_arch_ends_in_call (const uint8_t *code);

/* Whether the instruction is part of a linker's stub that has neither a frame nor unwind data. */
bool gprof_arch_is_bare_stub (uint32_t instruction);

/* How far above the stack pointer a function's frame record is at least, going by its first bytes. */
size_t gprof_arch_measure_frame (const uint8_t *prologue, size_t length);

/* Where the function that makecontext() has put in FIBER will return to. */
uintptr_t gprof_arch_get_fiber_return (const ucontext_t *fiber);

void gprof_arch_call_on_stack (void *data, void (*function) (void *data), void *stack_top);
