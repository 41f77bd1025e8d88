/* What the stack walk needs to know of aarch64. */

#include <string.h>

#include "gprof-arch.h"

#ifdef __aarch64__

#define LINK_REGISTER 30

static uint32_t
get_instruction (const uint8_t *code, size_t index)
{
  uint32_t instruction;

  memcpy (&instruction, code + index * sizeof instruction, sizeof instruction);
  return instruction;
}

size_t
gprof_arch_get_register_offset (unsigned number)
{
  /* The sp and the pc follow x30. */
  return offsetof (ucontext_t, uc_mcontext.regs) + number * sizeof (uint64_t);
}

bool
gprof_arch_is_signal_return (const uint8_t *code)
{
  /* mov x8, #SYS_rt_sigreturn; svc #0 */
  return get_instruction (code, 0) == 0xd2801168 && get_instruction (code, 1) == 0xd4000001;
}

bool
gprof_arch_ends_in_call (const uint8_t *code)
{
  uint32_t last = get_instruction (code, 1);

  /* bl, or blr with or without authentication */
  return (last & 0xfc000000) == 0x94000000 || (last & 0xfefff000) == 0xd63f0000;
}

bool
gprof_arch_is_bare_stub (uint32_t instruction)
{
  /* bti c or autia1716; adrp x16; ldr x17, [x16, #N]; add x16, x16, #N; br x16 or x17 */
  return instruction == 0xd503245f || instruction == 0xd503219f || (instruction & 0x9f00001f) == 0x90000010 ||
         (instruction & 0xffc003ff) == 0xf9400211 || (instruction & 0xffc003ff) == 0x91000210 ||
         (instruction & 0xffffffdf) == 0xd61f0200;
}

size_t
gprof_arch_measure_frame (const uint8_t *prologue, size_t length)
{
  /* The first add x29, sp, #N. */
  for (size_t i = 0; i < length / sizeof (uint32_t); i++)
    if ((get_instruction (prologue, i) & 0xffc003ff) == 0x910003fd)
      return get_instruction (prologue, i) >> 10 & 0xfff;
  return 0;
}

uintptr_t
gprof_arch_get_fiber_return (const ucontext_t *fiber)
{
  return fiber->uc_mcontext.regs[LINK_REGISTER];
}

__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl gprof_arch_call_on_stack\n"
        ".hidden gprof_arch_call_on_stack\n"
        ".type gprof_arch_call_on_stack, %function\n"
        "gprof_arch_call_on_stack:\n"
        "  .cfi_startproc\n"
        "  stp x29, x30, [sp, -16]!\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset x29, -16\n"
        "  .cfi_offset x30, -8\n"
        "  mov x29, sp\n"
        "  .cfi_def_cfa_register x29\n"
        "  mov sp, x2\n"
        "  blr x1\n"
        "  mov sp, x29\n"
        "  ldp x29, x30, [sp], 16\n"
        "  .cfi_def_cfa sp, 0\n"
        "  .cfi_restore x29\n"
        "  .cfi_restore x30\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size gprof_arch_call_on_stack, . - gprof_arch_call_on_stack\n"
        ".popsection");

#endif
