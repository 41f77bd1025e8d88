/* Hides signed return addresses from libunwind 1.6. */

#include "gprof-signing.h"

#define NEGATE_RETURN_STATE 0x2d

/* A digit stands for that many bytes, n for a LEB128 number, and b for a block that begins with its length.
 */
static const char *
describe_operands (uint8_t opcode)
{
  static const char operands[][3] = {
    [0x01] = "4",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",
    [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",
    [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn",
    [0x15] = "nn", [0x16] = "nb", [0x2e] = "n",  [0x2f] = "nn",
  };

  /* Of those that hold an operand in their low bits, only DW_CFA_offset has another. */
  return opcode < GPROF_LENGTH (operands) ? operands[opcode] : opcode >> 6 == 2 ? "n" : "";
}

static uint8_t
take_byte (const GprofMemory *memory, uintptr_t *next, uintptr_t end)
{
  uint8_t byte = 0;

  if (*next >= end || !gprof_memory_copy_trusted (memory, &byte, (*next)++, 1))
    *next = end;
  return byte;
}

static uint32_t
take_number (const GprofMemory *memory, uintptr_t *next, uintptr_t end)
{
  uint32_t number = 0;

  for (uint32_t factor = 1, byte = 0x80; byte >= 0x80; factor <<= 7)
    {
      byte = take_byte (memory, next, end);
      number += (byte & 0x7f) * factor;
    }
  return number;
}

void
gprof_signing_find (GprofSigning *self, const GprofMemory *memory, uintptr_t start, uintptr_t end)
{
  self->start = start;
  self->count = 0;
  end = GPROF_MIN (end, start + UINT16_MAX);

  for (uintptr_t next = start; next < end && self->count < GPROF_LENGTH (self->offsets);)
    {
      uint8_t opcode = take_byte (memory, &next, end);

      if (opcode == NEGATE_RETURN_STATE)
        self->offsets[self->count++] = next - 1 - start;
      for (const char *operand = describe_operands (opcode); *operand != '\0'; operand++)
        {
          uint32_t number = *operand > '9' ? take_number (memory, &next, end) : (uint32_t) (*operand - '0');

          next += *operand != 'n' ? number : 0;
        }
    }
}

uintptr_t
gprof_signing_hide (const GprofSigning *self, uintptr_t address, uintptr_t word)
{
  for (unsigned i = 0; i < self->count; i++)
    {
      uintptr_t position = self->start + self->offsets[i] - address;

      if (position < sizeof word)
        word &= ~((uintptr_t) 0xff << 8 * position);
    }
  return word;
}
