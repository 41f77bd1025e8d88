/* The entry point of the module that reads symbols. */

#include "gprof-symbol-reader-private.h"

#include <gmodule.h>

#include "gprof-resolve-private.h"

static GprofFileSearch *
search_new (const GprofSymbolOptions *options, const GprofMonitor *monitor)
{
  GprofFileSearch *self = g_new0 (GprofFileSearch, 1);

  self->debug_dirs = options->debug_dirs;
  self->open_loaded_file = options->open_loaded_file;
  self->skips_dwarf = options->skips_dwarf;
  self->index = gprof_debug_index_new (options->debug_dirs, gprof_monitor_get_cancellable (monitor));
  if (options->use_debuginfod)
    self->debuginfod = gprof_debuginfod_new (monitor, options->owns_environment);
  return self;
}

static void
search_free (GprofFileSearch *self)
{
  g_clear_pointer (&self->debuginfod, gprof_debuginfod_free);
  gprof_debug_index_free (self->index);
  g_free (self);
}

static GprofLibraryReading
read_library (const GprofFileSearch *search, const GprofLibrary *library, GprofPlaces *places,
              gboolean (*check_memory) (gsize size, GError **error), GCancellable *cancellable)
{
  g_auto (GprofLibraryFiles) files = gprof_library_files_find (library, search);

  /* libdw ends the process when it is refused memory. */
  if (!check_memory (gprof_library_files_estimate_memory (&files), NULL))
    return (GprofLibraryReading){ .lacks_memory = TRUE };

  GprofSymbolLevel level = gprof_resolve_places (library, &files, places, cancellable);
  return (GprofLibraryReading){ level, gprof_library_files_count_bytes_read (&files),
                                files.binary != NULL && files.binary->image != NULL };
}

G_MODULE_EXPORT const GprofSymbolReader gprof_symbol_reader = { search_new, search_free, read_library };
