#pragma once

#include <glib.h>

/* Calls SET for each variable that makes a program load the preload module, after whatever ENVIRONMENT
 * preloads. */
gboolean gprof_arrange_preload (char **environment,
                                void (*set) (const char *name, const char *value, gpointer data),
                                gpointer data, GError **error);
