/* Prints the name for each linker name on standard input. It is built without libiberty. */

#include <stdio.h>

#include "gather/symbols/gprof-names-private.h"

int
main (void)
{
  g_autofree char *line = NULL;
  size_t size = 0;

  while (getline (&line, &size, stdin) > 0)
    {
      g_autofree char *name = gprof_name_clean (g_strchomp (line));

      puts (name);
    }
  return 0;
}
