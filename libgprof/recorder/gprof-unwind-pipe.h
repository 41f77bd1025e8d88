#pragma once

/* libunwind 1.6 opens a pipe as it initialises, for a check of addresses that our accessors never reach. In a
 * host that has closed its standard streams, that pipe would take their place. */

#include "signal/gprof-base.h"

/* Where the library may keep the pipe's ends. */
typedef struct
{
  int *places[16];
  unsigned n_places;
} GprofUnwindPipe;

/* Before and after its initialisation. FUNCTION is any of the library's. */
GprofUnwindPipe gprof_unwind_pipe_expect (void *function);
void gprof_unwind_pipe_close (const GprofUnwindPipe *self);
