#pragma once

#include "gprof-exporter.h"

/* The names of the plugin files on the search path, sorted. None is loaded. */
GStrv gprof_list_exporters (void);

/* Loads a plugin, which then stays loaded. */
const GprofExporterInfo *gprof_load_exporter (const char *name, GError **error);

/* Calls FUNC for each plugin that can be used, which is loaded only for that long. */
void gprof_foreach_exporter (void (*func) (const GprofExporterInfo *info, gpointer data), gpointer data);

/* The release that a plugin was built for. */
static inline guint
gprof_exporter_get_minor_version (const GprofExporterInfo *info)
{
  return info->size > offsetof (GprofExporterInfo, minor_version) ? info->minor_version : 0;
}

#define GPROF_DEFAULT_EXPORTER "gecko"

/* The exporter with the longest suffix that FILE_NAME ends in, before any “.gz”; else the default one. */
const char *gprof_choose_exporter (const char *file_name);

/* The exporter's title in the user's language. */
const char *gprof_exporter_get_title (const GprofExporterInfo *info);

/* The bytes of writable data in the plugins that have been loaded. */
gsize gprof_get_plugin_memory (void);
