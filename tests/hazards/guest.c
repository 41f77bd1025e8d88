/* Usage: guest SCENARIO [VARIANT] */

#include "scenario.h"

int
main (int argc, char **argv)
{
  prepare_scenario (argc, argv)->run ();
  return 0;
}
