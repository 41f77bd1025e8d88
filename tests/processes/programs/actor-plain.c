/* The actor with libc alone. */

#include "actor.h"

bool
obey_more (const Command *command)
{
  return false;
}
