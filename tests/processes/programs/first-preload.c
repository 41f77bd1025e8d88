/* A preloaded library of the user's, which stands in for a function that ours does too. */

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int
unshare (int flags)
{
  dprintf (STDOUT_FILENO, "the user's unshare\n");
  _exit (0);
}
