#pragma once

#include "gprof-symbol-table-private.h"

/* The stubs through which a library calls others. Few linkers give them symbols. */
typedef struct _GprofPlt GprofPlt;

GprofPlt *gprof_plt_new (GprofElf *file, GprofSymbolTable *symbols);
void gprof_plt_free (GprofPlt *self);

/* Fills STUB with the stub that covers the link-time ADDRESS, under the name of the function it calls. */
gboolean gprof_plt_lookup (GprofPlt *self, guint64 address, GprofElfSymbol *stub);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofPlt, gprof_plt_free)
