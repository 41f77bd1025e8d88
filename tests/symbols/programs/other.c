#include <stdio.h>

#include "here.h"

extern const char __ehdr_start[];
volatile int progress;

NOINLINE void
report (const char *label, int line)
{
  printf ("%s %tx %d\n", label, (const char *) __builtin_return_address (0) - 1 - __ehdr_start, line);
}

static NOINLINE void
twin (void)
{
  HERE ("other-twin");
}

void
run_other (void)
{
  twin ();
  progress++;
}
