#pragma once

#include "gprof-exporter.h"
#include "libgprof/gprof-private.h"

/* The names of the plugin files on the search path, sorted. None is loaded. */
GPROF_PRIVATE GStrv gprof_private_list_exporters (void);

/* Loads a plugin, which then stays loaded. */
GPROF_PRIVATE const GprofExporterInfo *gprof_private_load_exporter (const char *name, GError **error);
