#pragma once

#include "gprof-exporter.h"
#include "libgprof/gprof-private.h"

/* The names of the plugin files on the search path, sorted. None is loaded. */
GPROF_PRIVATE GStrv gprof_private_list_exporters (void);

/* Loads a plugin, which then stays loaded. */
GPROF_PRIVATE const GprofExporterInfo *gprof_private_load_exporter (const char *name, GError **error);

#define GPROF_DEFAULT_EXPORTER "gecko"

/* The exporter with the longest suffix that FILE_NAME ends in, before any “.gz”; else the default one. It
 * loads every plugin. */
GPROF_PRIVATE const char *gprof_private_choose_exporter (const char *file_name);

/* The exporter's title in the user's language. */
GPROF_PRIVATE const char *gprof_private_exporter_get_title (const GprofExporterInfo *info);

/* The bytes of writable data in the plugins that have been loaded. */
gsize gprof_get_plugin_memory (void);
