#pragma once

#include "gprof-address-space-private.h"
#include "gprof-thread-copy-private.h"

/* Unwinds the copies of one address space's threads. */
typedef struct _GprofUnwinder GprofUnwinder;

GprofUnwinder *gprof_unwinder_new (GprofAddressSpace *space);
void gprof_unwinder_free (GprofUnwinder *self);

/* The frames last until the next call, which may reload the address space. */
GprofRemoteStack gprof_unwind_copy (GprofUnwinder *self, const GprofThreadCopy *copy);
