#pragma once

#include "gather/symbols/gprof-symbolicate-private.h"
#include "gprof-ranking-private.h"

/* Ranks the stalls of the files at PATHS, and of those below the folders among them. What cannot be read is
 * in the ranking's skipped files. KEY and SYMBOLS may be NULL. The ranking is not finished yet. */
GprofRanking *gprof_triage (char **paths, const char *key, const GprofSymbolOptions *symbols,
                            const GprofMonitor *monitor);
