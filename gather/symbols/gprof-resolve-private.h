#pragma once

#include "gprof-library-files-private.h"
#include "gprof-place-private.h"

/* Explains LIBRARY's places as well as its FILES allow, and returns how well that is. */
GprofSymbolLevel gprof_resolve_places (const GprofLibrary *library, const GprofLibraryFiles *files,
                                       GprofPlaces *places, GCancellable *cancellable);
