#pragma once

/* The structures of GLib's main loop that are read without calling GLib. */

#include <stdint.h>

/* GLib's own, of which each thread has one. */
typedef struct
{
  int depth;
  const void *source;
} GprofDispatchRecord;

/* The first members of GSourceFuncs. */
typedef struct
{
  void *prepare;
  void *check;
  void *dispatch;
} GprofSourceFuncs;

/* The first members of GSource, which are part of GLib's ABI. */
typedef struct
{
  const void *callback_data;
  const void *callback_funcs;
  const GprofSourceFuncs *source_funcs;
  unsigned ref_count;
  const void *context;
  int priority;
  unsigned flags;
  unsigned id;
  const void *links[3];
  const char *name;
} GprofSource;

/* What g_source_set_callback() makes a source's callback_data. */
typedef struct
{
  int ref_count;
  uintptr_t function;
} GprofPlainCallback;
