#include "here.h"

INLINE void
inner (void)
{
  HERE ("inner");
}

INLINE void
outer (void)
{
  inner ();
  from_header ();
}

static NOINLINE void
twin (void)
{
  HERE ("main-twin");
}

static NOINLINE __attribute__ ((cold)) void
rarely (void)
{
  progress++;
}

/* gcc makes a copy for the constant argument, and moves the branch to a cold piece of that. */
static NOINLINE void
split (const char *label, int count)
{
  HERE (label);
  if (count > 0)
    {
      rarely ();
      HERE ("cold");
    }
  progress++;
}

int
main (int argc, char **argv)
{
  outer ();
  twin ();
  run_other ();
  split ("hot", argc);
  return 0;
}
