#include <gprof.h>

void mark_from_plugin (void);

void
mark_from_plugin (void)
{
  gprof_mark_with_stack ("plugin", "a plugin's name");
}
