#include "here.h"

INLINE void
blur_rows (void)
{
  HERE ("region");
}

NOINLINE void
blur (void)
{
#pragma omp parallel num_threads(1)
  {
    blur_rows ();
    HERE ("body");
  }
}

int
main (void)
{
#if !defined(__clang__) && !defined(__cplusplus)
  NOINLINE void nested (void) { HERE ("nested"); }

  nested ();
#endif
  blur ();
  return 0;
}
