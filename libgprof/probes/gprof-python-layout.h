#pragma once

#include "../recorder/gprof-proc.h"
#include "../recorder/signal/gprof-python.h"

/* The start of a PyTypeObject, which is in Python's stable layout. */
typedef struct
{
  void *head[4];
  ptrdiff_t basic_size;
  ptrdiff_t item_size;
  void (*free) (void *object);
  void *slots[23];
  uintptr_t members;
} GprofPythonType;

/* The process that has the interpreter. */
typedef struct
{
  uintptr_t (*find_symbol) (void *data, const char *name); /* 0 without one */
  bool (*copy) (void *data, void *out, uintptr_t address, size_t size);
  void *data;
} GprofPythonProcess;

/* Fills in the version, offsets and addresses, and returns whether the reader can go by them. */
bool gprof_python_describe (GprofPython *python, const GprofPythonProcess *process);

/* The id of the thread that has the GIL, if CALL waits for that, and else 0. OTHER is the process, or 0 for
 * this one. */
int32_t gprof_python_read_gil_holder (int32_t other, const GprofBlockedCall *call);
