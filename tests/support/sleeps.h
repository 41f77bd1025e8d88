#pragma once

#include <sys/resource.h>

/* How often the threads other than this one have gone to sleep. */
static inline long
count_others_sleeps (void)
{
  struct rusage all, own;

  getrusage (RUSAGE_SELF, &all);
  getrusage (RUSAGE_THREAD, &own);
  return all.ru_nvcsw - own.ru_nvcsw;
}
