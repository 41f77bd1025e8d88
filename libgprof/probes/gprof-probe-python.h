#pragma once

#include "../recorder/signal/gprof-thread.h"

/* For the watcher. The id of the thread that has the GIL, if THREAD is waiting for it, and else 0. */
int32_t gprof_python_find_gil_holder (const GprofThread *thread);
