/* An allocator whose blocks no other could free. */

#include <stdlib.h>

int count_own_calls (void);

static _Alignas(16) char arena[1 << 16];
static size_t used;
static int n_calls;

void *
malloc (size_t size)
{
  n_calls++;
  used += size;
  return arena + used - size;
}

void
free (void *block)
{
  n_calls += block != NULL;
}

int
count_own_calls (void)
{
  return n_calls;
}
