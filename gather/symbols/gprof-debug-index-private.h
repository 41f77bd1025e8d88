#pragma once

#include <gio/gio.h>

/* The ELF files in some folders, by build id. The folders are read at the first look-up. */
typedef struct _GprofDebugIndex GprofDebugIndex;

/* FOLDERS, which may be NULL, and CANCELLABLE must outlive it. */
GprofDebugIndex *gprof_debug_index_new (const char *const *folders, GCancellable *cancellable);
void gprof_debug_index_free (GprofDebugIndex *self);

/* Returns the paths of the files with BUILD_ID, or NULL. */
GPtrArray *gprof_debug_index_lookup (GprofDebugIndex *self, const char *build_id);
