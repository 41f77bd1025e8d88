/* The ring's table of names. */

#include "gprof-strings.h"

#include "gprof-ring-writer.h"

#define MAX_PROBES 16
#define ELLIPSIS "\u2026"

GprofStringIndex gprof_string_index;

static bool
holds (GprofStringRef reference, const char *text)
{
  return reference != 0 &&
         strcmp (gprof_ring->strings + (size_t) reference * GPROF_STRING_ALIGNMENT, text) == 0;
}

static GprofStringRef
append (const char *text, size_t length, GprofStringShare share)
{
  uint32_t size = (length + GPROF_STRING_ALIGNMENT) & -GPROF_STRING_ALIGNMENT;
  uint32_t offset = gprof_load (&gprof_ring->header.strings_used);

  do
    if (offset + size > share)
      return 0;
  while (!atomic_compare_exchange_weak (&gprof_ring->header.strings_used, &offset, offset + size));

  memcpy (gprof_ring->strings + offset, text, length);
  return offset / GPROF_STRING_ALIGNMENT;
}

/* Two threads may both append one name. That wastes a few bytes, and needs no lock. */
static __attribute__ ((noinline)) GprofStringRef
find_or_append (const char *text, size_t limit, GprofStringShare share)
{
  size_t length = strnlen (text, limit + 1);

  if (length > limit)
    return 0;

  uint64_t hash = gprof_hash_bytes (text, length, 0) * UINT64_C (0x9e3779b97f4a7c15) >> 40;
  _Atomic GprofStringRef *slot = NULL;
  for (unsigned probe = 0; probe < MAX_PROBES; probe++)
    {
      slot = &gprof_string_index.by_content[(hash + probe) % GPROF_LENGTH (gprof_string_index.by_content)];

      GprofStringRef known = gprof_acquire (slot);
      if (known == 0)
        break;
      if (holds (known, text))
        return known;
    }

  GprofStringRef added = append (text, length, share);
  if (added != 0)
    gprof_release (slot, added);
  return added;
}

GprofStringRef
gprof_strings_add (const char *text, size_t limit, GprofStringShare share)
{
  /* The address is only a hint: what is there may have changed. */
  _Atomic GprofStringRef *hint =
      &gprof_string_index.by_address[(uintptr_t) text * UINT64_C (0x9e3779b97f4a7c15) >> 54];
  GprofStringRef reference = gprof_acquire (hint);

  if (GPROF_LIKELY (holds (reference, text)))
    return reference;

  reference = find_or_append (text, limit, share);
  if (reference != 0)
    gprof_release (hint, reference);
  return reference;
}

uint8_t *
gprof_put_text (uint8_t *out, const char *text, size_t limit)
{
  size_t length = strnlen (text, limit + 1);

  if (length <= limit)
    return gprof_put_bytes (gprof_put_bytes (out, text, length), "", 1);

  for (length = limit; length > limit - 3 && (text[length] & 0xc0) == 0x80;)
    length--;
  gprof_ring_count_loss (gprof_ring, GPROF_LOSS_TEXT_CUT, 1, 0);
  return gprof_put_bytes (gprof_put_bytes (out, text, length), ELLIPSIS, sizeof ELLIPSIS);
}
