#pragma once

#include <stddef.h>

/* The Linux Standard Base's function behind pthread_atfork(). */
int __register_atfork (void (*before) (void), void (*in_parent) (void), void (*in_child) (void),
                       void *module);

/* pthread_atfork() itself is linked in at the end of our code, and would make that resident in a dormant
 * application. Our libraries are never unloaded, so the handlers belong to no module. */
static inline void
gprof_at_fork (void (*before) (void), void (*in_parent) (void), void (*in_child) (void))
{
  __register_atfork (before, in_parent, in_child, NULL);
}
