/* Finds main in the instructions of _start. A stack cannot tell: main may have ended in a jump. */

#include "gprof-entry-point.h"

#include <string.h>

#include "gprof-gobject.h"

#if defined(__x86_64__)

/* The first argument is loaded just before the call of __libc_start_main. */
uintptr_t
gprof_entry_point_find_main (uintptr_t entry)
{
  static const uint8_t opening[] = { 0x31, 0xed, 0x49, 0x89, 0xd1, 0x5e }; /* clears rbp, and pops argc */
  uint8_t code[64];
  int32_t operand;

  if (!gprof_gobject_read (entry, code, sizeof code) || memmem (code, 12, opening, sizeof opening) == NULL)
    return 0;

  for (size_t i = 0; i + 9 <= sizeof code; i++)
    {
      const uint8_t *next = code + i + 7;

      if (next[0] != 0xe8 && memcmp (next, "\xff\x15", 2) != 0 && memcmp (next, "\x67\xe8", 2) != 0)
        continue;
      memcpy (&operand, code + i + 3, sizeof operand);
      if (memcmp (code + i, "\x48\x8d\x3d", 3) == 0) /* lea main(%rip), %rdi */
        return entry + i + 7 + operand;
      if (memcmp (code + i, "\x48\x8b\x3d", 3) == 0) /* mov main@GOTPCREL(%rip), %rdi */
        return gprof_gobject_read_word (entry + i + 7 + operand);
      if (memcmp (code + i, "\x48\xc7\xc7", 3) == 0) /* mov $main, %rdi */
        return operand;
    }
  return 0;
}

#else

/* Only as in a position-independent program, whose _start loads it from the GOT. */
uintptr_t
gprof_entry_point_find_main (uintptr_t entry)
{
  uint32_t code[16];

  if (!gprof_gobject_read (entry, code, sizeof code))
    return 0;

  for (size_t i = 0; i + 2 < GPROF_LENGTH (code); i++)
    /* adrp x0, PAGE; ldr x0, [x0, OFFSET]; mov x3, 0 */
    if ((code[i] & 0x9f00001f) == 0x90000000 && (code[i + 1] & 0xffc003ff) == 0xf9400000 &&
        code[i + 2] == 0xd2800003)
      {
        int64_t pages = (int32_t) (code[i] << 8) >> 13;
        uintptr_t page =
            ((entry + i * sizeof *code) & ~(uintptr_t) 0xfff) + (pages * 4 + (code[i] >> 29 & 3)) * 4096;

        return gprof_gobject_read_word (page + (code[i + 1] >> 10 & 0xfff) * sizeof (uintptr_t));
      }
  return 0;
}

#endif
