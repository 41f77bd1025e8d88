#pragma once

/* Finds the type of the instance in a block. Its private data comes first, so its place is not known. */

#include "gprof-heap-live.h"

/* Those of GObject's functions that take no lock. */
typedef struct
{
  const char *(*type_name) (uintptr_t type);
  void *(*type_class_peek) (uintptr_t type);
  int (*type_test_flags) (uintptr_t type, unsigned flags);
} GprofTypeFunctions;

extern GprofTypeFunctions gprof_type_functions;

/* With the lock held, which keeps the block from being freed. Returns 0 if it has no class at present. */
GprofStringRef gprof_heap_find_type (uintptr_t block, size_t size);
