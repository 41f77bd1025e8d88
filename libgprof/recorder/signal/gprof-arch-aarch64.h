#pragma once

#define GPROF_ARCH_NAME "aarch64"
#define GPROF_ARCH_UNWINDER "libunwind-aarch64.so.8"
#define GPROF_ARCH_CLOCK_SOURCE "arch_sys_counter"
#define GPROF_ARCH_CODE_SIZE 8

/* DWARF register numbers, which libunwind also uses. */
#define GPROF_ARCH_FP 29
#define GPROF_ARCH_SP 31
#define GPROF_ARCH_PC 32
/* Where SpiderMonkey's WebAssembly code can hold its return address and frame pointer for a moment. */
#define GPROF_ARCH_WASM_TEMPORARIES                                                                          \
  {                                                                                                          \
    30, 11                                                                                                   \
  }

/* Whether a frame record lies just below the caller's stack pointer. */
#define GPROF_ARCH_RECORD_ENDS_FRAME false
/* Whether unwind data tells where return addresses are signed. */
#define GPROF_ARCH_SIGNS_RETURNS true

/* From the stack pointer at the return from a signal handler to the interrupted ucontext_t: a siginfo_t. */
#define GPROF_ARCH_SIGNAL_CONTEXT_OFFSET 128

static inline GprofRegisters
gprof_arch_get_registers (const ucontext_t *context)
{
  const mcontext_t *registers = &context->uc_mcontext;

  return (GprofRegisters){ registers->pc, registers->sp, registers->regs[GPROF_ARCH_FP] };
}

/* Takes off the signature of pointer authentication. This is xpaclri, which older processors pass over. */
static inline uintptr_t
gprof_arch_strip_return (uintptr_t address)
{
  register uintptr_t link __asm__("x30") = address;

  __asm__("hint #7" : "+r"(link));
  return link;
}

static inline uint64_t
gprof_arch_read_cycles (void)
{
  uint64_t cycles;

  __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(cycles));
  return cycles;
}
