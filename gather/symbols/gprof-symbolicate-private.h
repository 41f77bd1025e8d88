#pragma once

#include "gather/profile/gprof-monitor-private.h"
#include "gprof-learned-names-private.h"
#include "gprof-loaded-file-private.h"
#include "gprof-profile.h"

typedef struct _GprofSymbolCache GprofSymbolCache;

typedef struct
{
  /* Folders with debug files or unpacked debug packages, searched before the system's; may be NULL. */
  const char *const *debug_dirs;
  /* Whether to ask the servers in DEBUGINFOD_URLS. */
  gboolean use_debuginfod;
  /* Called with the bytes that the symbol readers hold, as that changes; may be NULL. */
  void (*memory_changed) (gsize bytes);
  /* Whether the process is our own tool, whose environment may be changed for libdebuginfod. */
  gboolean owns_environment;
  /* Asked for a library that no path leads to; may be NULL. */
  GprofLoadedFileFunc open_loaded_file;
  /* Whether to do with symbol tables, which give no lines or inlined calls and take far less memory. */
  gboolean skips_dwarf;
  /* For functions that no file names; may be NULL. */
  GprofLearnedNames *learned;
  /* For one of many profiles; may be NULL. */
  GprofSymbolCache *cache;
} GprofSymbolOptions;

/* Copies PROFILE with names, lines and inlined calls for its addresses. It fails only when cancelled: what
 * cannot be named keeps the name it had. OPTIONS may be NULL. */
GprofProfile *gprof_symbolicate (GprofProfile *profile, const GprofSymbolOptions *options,
                                 const GprofMonitor *monitor, GError **error);
