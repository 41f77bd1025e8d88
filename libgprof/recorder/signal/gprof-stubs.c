/* Finds the caller of a PLT stub from its code, since lld and mold write no unwind data for theirs. */

#include "gprof-stubs.h"

#include "gprof-arch.h"

#ifdef __x86_64__

#define MAX_INSTRUCTIONS 8
/* For lazy binding, the stubs push a relocation's index and the module before they jump to the loader. */
#define LAZY_WORDS 2

#define starts_with(code, bytes) (memcmp (code, bytes, sizeof (bytes) - 1) == 0)

static intptr_t
read_distance (const uint8_t *code)
{
  int32_t distance;

  memcpy (&distance, code, sizeof distance);
  return distance;
}

/* The jump to the loader follows `push SLOT(%rip)`, and goes through the next slot. */
static bool
jumps_to_loader (const GprofMemory *memory, uintptr_t address, uintptr_t slot)
{
  uint8_t push[6];

  return gprof_memory_copy (memory, push, address - sizeof push, sizeof push) &&
         starts_with (push, "\xff\x35") && address + read_distance (push + 2) + sizeof (uintptr_t) == slot;
}

/* Follows the code up to its jump through a slot, where the stack's depth is known, and takes away the pushes
 * on the way. Negative for anything that a stub does not do. */
static int
count_pushed_words (const GprofMemory *memory, uintptr_t address)
{
  uint8_t code[7];
  int n_to_come = 0;

  for (unsigned i = 0; i < MAX_INSTRUCTIONS && gprof_memory_copy (memory, code, address, sizeof code); i++)
    {
      size_t prefix = code[0] == 0xf2;                          /* bnd */
      size_t push_length = code[0] == 0x68                  ? 5 /* push $INDEX */
                           : starts_with (code, "\x41\x53") ? 2 /* push %r11 */
                           : starts_with (code, "\xff\x35") ? 6 /* push SLOT(%rip) */
                                                            : 0;

      if (starts_with (code + prefix, "\xff\x25")) /* jmp *SLOT(%rip) */
        {
          uintptr_t slot = address + prefix + 6 + read_distance (code + prefix + 2);

          return (jumps_to_loader (memory, address, slot) ? LAZY_WORDS : 0) - n_to_come;
        }
      if (code[prefix] == 0xe9) /* jmp */
        address += prefix + 5 + read_distance (code + prefix + 1);
      else if (starts_with (code, "\xf3\x0f\x1e\xfa")) /* endbr64 */
        address += 4;
      else if (starts_with (code, "\x41\xbb")) /* mov $INDEX, %r11d */
        address += 6;
      else if (push_length == 0)
        break;
      address += push_length;
      n_to_come += push_length > 0;
    }
  return -1;
}

void
gprof_stubs_find_rule (const GprofMemory *memory, uintptr_t address, GprofRule *rule)
{
  int n_words = count_pushed_words (memory, address);

  if (n_words >= 0)
    *rule = (GprofRule){
      .kind = GPROF_RULE_CFA,
      .cfa_register = GPROF_ARCH_SP,
      .cfa_offset = (n_words + 1) * (int) sizeof (uintptr_t),
      .fp_place = GPROF_SAVED_IN_REGISTER,
      .fp_offset = GPROF_ARCH_FP,
      .return_place = GPROF_SAVED_AT_CFA,
      .return_offset = -1,
      .is_ordinary = true,
    };
}

#else

/* On aarch64 libunwind offers the rule, and gprof_arch_is_bare_stub() says whether to take it. */
void
gprof_stubs_find_rule (const GprofMemory *memory, uintptr_t address, GprofRule *rule)
{
}

#endif
