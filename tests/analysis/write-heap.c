/* Prints heap_sketch_fixture() as a Gecko file, for tests in other languages. */

#include <stdio.h>

#include "gprof-fixtures.h"
#include "heap-sketch.h"

int
main (void)
{
  g_autoptr (GprofProfile) profile = heap_sketch_fixture ();
  g_autoptr (GBytes) bytes = gprof_fixture_export (profile, "gecko", NULL);

  return fputs (g_bytes_get_data (bytes, NULL), stdout) == EOF;
}
