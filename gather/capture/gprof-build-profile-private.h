#pragma once

#include "gather/rings/gprof-recording-private.h"
#include "gather/symbols/gprof-loaded-file-private.h"

/* Which part of a recording is wanted, and how hard to look for names. Times are nanoseconds, or 0. */
typedef struct
{
  /* On the monotonic clock. */
  gint64 since;
  /* When the capture was asked for, on that clock. A recording that begins later is the wrong one. */
  gint64 until;
  gint64 last;
  gboolean debuginfod;
  /* See GprofSymbolOptions. The last is gprof_loaded_files_open() unless it is set. */
  gboolean owns_environment;
  gboolean skips_dwarf;
  const char *const *debug_dirs;
  GprofLoadedFileFunc open_loaded_file;
  /* For a process that accounts for its memory. Either may be NULL. */
  void (*profile_made) (GprofProfile *profile);
  void (*symbol_memory_changed) (gsize bytes);
} GprofBuildOptions;

/* Decodes RECORDING, cuts it and names its frames. It frees RECORDING as soon as it can. */
GprofProfile *gprof_build_profile (GprofRecording *recording, const GprofBuildOptions *options,
                                   const GprofMonitor *monitor, GError **error);
