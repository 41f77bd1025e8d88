#pragma once

#include "gprof-symbol-reader-private.h"

/* Lets many profiles be symbolicated with one reading of each build of a library. Announce them all first. */

GprofSymbolCache *gprof_symbol_cache_new (void);
void gprof_symbol_cache_free (GprofSymbolCache *self);
void gprof_symbol_cache_announce (GprofSymbolCache *self, GprofProfile *profile);

/* In place of READER's own function. What PLACES then point to lasts as long as SELF. */
GprofLibraryReading gprof_symbol_cache_read (GprofSymbolCache *self, const GprofSymbolReader *reader,
                                             const GprofFileSearch *search, const GprofLibrary *library,
                                             GprofPlaces *places, GCancellable *cancellable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofSymbolCache, gprof_symbol_cache_free)
