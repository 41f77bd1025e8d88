/* Built twice, with two names. */

#include "../support/work.h"

#define JOIN(name, end) name##end
#define NAMED(name, end) JOIN (name, end)

void run (void);

static WORK_FUNCTION void
NAMED (NAME, _inner) (void)
{
  work_burn_ms (150);
}

static WORK_FUNCTION void
NAMED (NAME, _outer) (void)
{
  NAMED (NAME, _inner) ();
}

__attribute__ ((visibility ("default"))) void
run (void)
{
  NAMED (NAME, _outer) ();
}
