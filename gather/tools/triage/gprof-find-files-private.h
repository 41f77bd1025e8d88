#pragma once

#include "gprof-profile.h"

typedef void (*GprofSkipFunc) (gpointer data, const char *path, const char *reason);

/* The paths of the files at PATHS, and of those below the folders among them. SKIP hears of the rest. */
GPtrArray *gprof_find_files (char **paths, GprofSkipFunc skip, gpointer data);

/* The error leaves it to the caller to name the file. */
GprofProfile *gprof_read_found_file (const char *path, GError **error);
