#pragma once

/* Prints LABEL, the address of this call as a profile would have it, and its line. */
#define HERE(label) (report (label, __LINE__), (void) progress++)
#define NOINLINE __attribute__ ((noinline))
#define INLINE static inline __attribute__ ((always_inline))

#ifdef __cplusplus
extern "C"
{
#endif
  extern volatile int progress;
  void report (const char *label, int line);
  void run_other (void);
#ifdef __cplusplus
}
#endif

INLINE void
from_header (void)
{
  HERE ("header");
}
