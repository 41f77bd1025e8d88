#pragma once

#include "gprof-address-space-private.h"

typedef struct
{
  guint64 address; /* a return address is reduced by one */
  guint64 sp;
  GprofModule *module; /* or NULL */
} GprofRemoteFrame;

/* A native stack of another process, leaf first. */
typedef struct
{
  const GprofRemoteFrame *frames;
  guint depth;
  gboolean is_whole;
} GprofRemoteStack;
