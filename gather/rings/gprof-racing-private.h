#pragma once

#include <glib.h>

/* Writers may be at work, and the caller checks afterwards whether they were. */
static inline __attribute__ ((no_sanitize ("thread"))) void *
gprof_copy_racing (void *out, const void *in, gsize size)
{
#if defined(__SANITIZE_THREAD__)
  for (gsize i = 0; i < size; i++)
    ((guint8 *) out)[i] = ((const volatile guint8 *) in)[i];
#else
  if (size > 0)
    memcpy (out, in, size);
#endif
  __asm__ volatile("" : : : "memory");
  return out;
}
