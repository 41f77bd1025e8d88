#pragma once

#define GPROF_ARCH_NAME "x86_64"
#define GPROF_ARCH_UNWINDER "libunwind-x86_64.so.8"
#define GPROF_ARCH_CLOCK_SOURCE "tsc"
#define GPROF_ARCH_CODE_SIZE 9

/* DWARF register numbers, which libunwind also uses. */
#define GPROF_ARCH_FP 6
#define GPROF_ARCH_SP 7
#define GPROF_ARCH_PC 16
/* Where SpiderMonkey's WebAssembly code can hold its return address and frame pointer for a moment. */
#define GPROF_ARCH_WASM_TEMPORARIES                                                                          \
  {                                                                                                          \
    10, 12                                                                                                   \
  }

/* Whether a frame record lies just below the caller's stack pointer. */
#define GPROF_ARCH_RECORD_ENDS_FRAME true
/* Whether unwind data tells where return addresses are signed. */
#define GPROF_ARCH_SIGNS_RETURNS false

/* From the stack pointer at the return from a signal handler to the interrupted ucontext_t. */
#define GPROF_ARCH_SIGNAL_CONTEXT_OFFSET 0

static inline GprofRegisters
gprof_arch_get_registers (const ucontext_t *context)
{
  const greg_t *registers = context->uc_mcontext.gregs;

  return (GprofRegisters){ registers[REG_RIP], registers[REG_RSP], registers[REG_RBP] };
}

static inline uintptr_t
gprof_arch_strip_return (uintptr_t address)
{
  return address;
}

static inline uint64_t
gprof_arch_read_cycles (void)
{
  return __builtin_ia32_rdtsc ();
}
