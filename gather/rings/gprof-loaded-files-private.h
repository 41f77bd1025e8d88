#pragma once

#include "gather/symbols/gprof-loaded-file-private.h"
#include "libgprof/recorder/gprof-recorder.h"

/* How often a process that keeps files should look for new modules. */
#define GPROF_LOADED_FILES_POLL_MS 50

/* From now on, this process keeps the files of the modules that it is shown, until it ends. That takes
 * descriptors, so it is for our own tools and not for a host. Call it before starting a collector. */
void gprof_loaded_files_start_keeping (void);
gboolean gprof_loaded_files_are_kept (void);

/* Shows it the modules in PID's ring after the first *N_SEEN, which it raises. */
void gprof_loaded_files_keep (pid_t pid, const GprofRing *ring, guint32 *n_seen);

/* Keeps a file that the caller has found. */
void gprof_loaded_files_take (const char *build_id, GprofLoadedFile file);

/* A GprofLoadedFileFunc, for a file that was kept or that this process has loaded. */
GprofLoadedFile gprof_loaded_files_open (const char *build_id);
