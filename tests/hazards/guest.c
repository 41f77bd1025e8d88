/* Usage: guest SCENARIO [VARIANT] */

#include "scenario.h"

int
main (int argc, char **argv)
{
  play_scenario (prepare_scenario (argc, argv));
  return 0;
}
