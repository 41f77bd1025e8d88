/* Brings libgprof into a program that has not linked it. */

#include <gprof.h>

__attribute__ ((constructor)) static void
load (void)
{
  gprof_mark_with_stack ("test", "constructor");
}

__attribute__ ((destructor)) static void
unload (void)
{
  gprof_mark_with_stack ("test", "destructor");
}
