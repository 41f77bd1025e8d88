#pragma once

#include "gprof-recorder.h"

/* Does, once, all that the stack walk cannot do at signal time. It loads a library, so hold no lock. */
GprofFailure gprof_walk_set_up (void);

/* The path of the process's executable, once that is done. */
const char *gprof_walk_get_program (void);
