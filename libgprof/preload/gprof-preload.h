#pragma once

/* The preload module brings the recorder, and nothing else, into a program that did not ask for it. It stands
 * in for a few functions of libc, each of which it passes on unchanged. */

#include <dlfcn.h>

#include "libgprof/recorder/gprof-recorder.h"

#define GPROF_STAND_IN __attribute__ ((visibility ("default")))

/* The next definition of NAME. Another library's constructor may call a stand-in before ours has run. */
#define GPROF_NEXT(name)                                                                                     \
  ({                                                                                                         \
    static __typeof__ (name) *_Atomic next;                                                                  \
    if (GPROF_UNLIKELY (gprof_load (&next) == NULL))                                                         \
      gprof_store (&next, dlsym (RTLD_NEXT, #name));                                                         \
    gprof_load (&next);                                                                                      \
  })
