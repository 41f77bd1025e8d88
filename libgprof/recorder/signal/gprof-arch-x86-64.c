/* What the stack walk needs to know of x86-64. */

#include <string.h>

#include "gprof-arch.h"

#ifdef __x86_64__

size_t
gprof_arch_get_register_offset (unsigned number)
{
  static const uint8_t slots[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };

  return offsetof (ucontext_t, uc_mcontext.gregs) + slots[number] * sizeof (greg_t);
}

bool
gprof_arch_is_signal_return (const uint8_t *code)
{
  /* mov $SYS_rt_sigreturn, %rax; syscall */
  return memcmp (code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", GPROF_ARCH_CODE_SIZE) == 0;
}

/* The length of an indirect call that starts at CODE, without prefixes, or 0. */
static size_t
measure_indirect_call (const uint8_t *code, size_t room)
{
  unsigned mode = code[1] >> 6, base = code[1] & 7;
  bool has_index = mode != 3 && base == 4;

  if (code[0] != 0xff || (code[1] >> 3 & 7) != 2 || (has_index && room < 3))
    return 0;
  if (has_index)
    base = code[2] & 7;
  return 2 + has_index + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

bool
gprof_arch_ends_in_call (const uint8_t *code)
{
  const uint8_t *end = code + GPROF_ARCH_CODE_SIZE;

  for (size_t length = 2; length <= 7; length++)
    if (measure_indirect_call (end - length, length) == length)
      return true;
  return end[-5] == 0xe8;
}

bool
gprof_arch_is_bare_stub (uint32_t instruction)
{
  return false;
}

/* The opcode alone could be part of another instruction, so the offset must be a likely one too. */
static bool
is_near_call (const uint8_t *code)
{
  return code[0] == 0xe8 && (code[4] == 0 || code[4] == 0xff);
}

size_t
gprof_arch_measure_frame (const uint8_t *prologue, size_t length)
{
  /* The first sub $N, %rsp; a call before it means that the function has none. */
  for (size_t i = 0; i + 7 <= length && !is_near_call (prologue + i); i++)
    {
      int32_t size = prologue[i + 3] < 0x80 ? prologue[i + 3] : 0;

      if (memcmp (prologue + i, "\x48\x81\xec", 3) == 0)
        memcpy (&size, prologue + i + 3, sizeof size);
      else if (memcmp (prologue + i, "\x48\x83\xec", 3) != 0)
        continue;
      return GPROF_MAX (size, 0);
    }
  return 0;
}

uintptr_t
gprof_arch_get_fiber_return (const ucontext_t *fiber)
{
  return *(uintptr_t *) fiber->uc_mcontext.gregs[REG_RSP];
}

__asm__(".pushsection .text\n"
        ".globl gprof_arch_call_on_stack\n"
        ".hidden gprof_arch_call_on_stack\n"
        ".type gprof_arch_call_on_stack, @function\n"
        "gprof_arch_call_on_stack:\n"
        "  .cfi_startproc\n"
        "  push %rbp\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register %rbp\n"
        "  mov %rdx, %rsp\n"
        "  call *%rsi\n"
        "  leave\n"
        "  .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size gprof_arch_call_on_stack, . - gprof_arch_call_on_stack\n"
        ".popsection");

#endif
