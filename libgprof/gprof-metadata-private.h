#pragma once

/* The keys that describe the application. They are also kept in the ring, for a reader in another process. */

#include <glib.h>

/* A NULL value removes the key. */
void gprof_metadata_set (const char *key, const char *value);

/* Writes them to a ring that has just been made. */
void gprof_metadata_publish (void);

/* Returns them as a{ss}. */
GVariant *gprof_metadata_dup (void);
