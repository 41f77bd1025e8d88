#pragma once

#include "gather/profile/gprof-monitor-private.h"
#include "gprof-exporter.h"

/* The options that every exporter has without declaring them, ending with one whose name is NULL. */
const GprofExporterOption *gprof_get_common_options (void);

/* Loads the exporter and checks OPTIONS, an a{sv} or NULL, against those that it declares. A value has the
 * option's type, or is a string as a user would type it. */
GprofExport *gprof_export_new (const char *exporter, GVariant *options, GError **error);
void gprof_export_free (GprofExport *self);
const GprofExporterInfo *gprof_export_get_info (GprofExport *self);
gboolean gprof_export_has_option (GprofExport *self, const char *name);

/* Runs the exporter on this thread. STREAM stays open. */
gboolean gprof_export_run (GprofExport *self, GprofProfile *profile, GOutputStream *stream,
                           const GprofMonitor *monitor, GError **error);

/* Returns a new reference to VALUE as a boolean, an int64 or a string, as OPTION asks. */
GVariant *gprof_option_convert (const GprofExporterOption *option, GVariant *value, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GprofExport, gprof_export_free)
