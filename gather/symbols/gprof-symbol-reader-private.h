#pragma once

#include "gprof-place-private.h"
#include "gprof-symbolicate-private.h"

/* All that libgprof-symbols.so offers. It needs nothing of the library, so gprofctl can load it too. */

#define GPROF_SYMBOL_READER_FILE "libgprof-symbols.so"
#define GPROF_SYMBOL_READER_NAME "gprof_symbol_reader"

typedef struct _GprofFileSearch GprofFileSearch;

/* How the reading of one library went. */
typedef struct
{
  GprofSymbolLevel level;
  gsize n_bytes_read;
  gboolean is_gone; /* only what was in memory could be read */
  gboolean lacks_memory;
} GprofLibraryReading;

typedef struct
{
  /* What OPTIONS and MONITOR point to must outlive the search. */
  GprofFileSearch *(*search_new) (const GprofSymbolOptions *options, const GprofMonitor *monitor);
  void (*search_free) (GprofFileSearch *self);
  /* Explains LIBRARY's places, if CHECK_MEMORY allows what that takes. No file stays open. */
  GprofLibraryReading (*read) (const GprofFileSearch *search, const GprofLibrary *library,
                               GprofPlaces *places, gboolean (*check_memory) (gsize size, GError **error),
                               GCancellable *cancellable);
} GprofSymbolReader;
