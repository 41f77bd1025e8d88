#pragma once

#include <gio/gio.h>

/* Folders in which we choose the files' names, and delete the oldest of our files to stay within a budget. */

#define GPROF_STORE_MAX_FILES 100
#define GPROF_STORE_MAX_BYTES (256 << 20)

/* Where captures go that nobody chose a place for. */
char *gprof_store_build_cache_path (void);

/* Makes FOLDER if need be, and returns a new name in it. REASON says why the file is written. */
GFile *gprof_store_name_file (const char *folder, const char *program, const char *reason, const char *suffix,
                              GError **error);

/* Brings NEWEST's folder within the budget, without deleting NEWEST. */
void gprof_store_prune (GFile *newest);
