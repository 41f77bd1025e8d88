#pragma once

#include "gprof-debug-index-private.h"
#include "gprof-debuginfod-private.h"
#include "gprof-elf-private.h"
#include "gprof-symbol-reader-private.h"

#define GPROF_VDSO_PATH "[vdso]"

/* Where to look. Only the index is never NULL. */
struct _GprofFileSearch
{
  const char *const *debug_dirs;
  GprofDebugIndex *index; /* of DEBUG_DIRS */
  GprofDebuginfod *debuginfod;
  GprofLoadedFileFunc open_loaded_file;
  gboolean skips_dwarf;
};

/* The files that were shown to belong to one library. Any may be NULL. */
typedef struct
{
  GprofElf *binary;
  GprofElf *debug; /* a separate debug file */
  GprofElf *alt;   /* what dwz moved out of the debug information */
  GprofElf *mini;  /* MiniDebugInfo, when there is no better symbol table */
  GprofElf *dwarf; /* BINARY or DEBUG, whichever has complete debug information */
} GprofLibraryFiles;

GprofLibraryFiles gprof_library_files_find (const GprofLibrary *library, const GprofFileSearch *search);
gsize gprof_library_files_count_bytes_read (const GprofLibraryFiles *self);
/* Generously, what reading their symbols and debug information takes. */
gsize gprof_library_files_estimate_memory (const GprofLibraryFiles *self);
void gprof_library_files_clear (GprofLibraryFiles *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofLibraryFiles, gprof_library_files_clear)
