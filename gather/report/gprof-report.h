#pragma once

#include <gio/gio.h>

#include "gprof-profile.h"
#include "gprof-report-types.h"

G_BEGIN_DECLS

GPROF_AVAILABLE_IN_1_0 gboolean gprof_profile_write_report (GprofProfile *self, guint max_rows,
                                                            GOutputStream *stream, GCancellable *cancellable,
                                                            GError **error);

#define GPROF_TYPE_REPORT (gprof_report_get_type ())

GPROF_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GprofReport, gprof_report, GPROF, REPORT, GObject)

GPROF_AVAILABLE_IN_1_1 GprofReport *gprof_report_new (GprofProfile *profile);

GPROF_AVAILABLE_IN_1_1 guint32 gprof_report_get_n_findings (GprofReport *self);
GPROF_AVAILABLE_IN_1_1 const GprofFinding *gprof_report_get_finding (GprofReport *self, guint32 index);
GPROF_AVAILABLE_IN_1_1 guint32 gprof_report_get_n_groups (GprofReport *self);
GPROF_AVAILABLE_IN_1_1 const GprofStallGroup *gprof_report_get_group (GprofReport *self, guint32 index);
GPROF_AVAILABLE_IN_1_1 const GprofStall *gprof_report_get_stall (GprofReport *self, guint32 group,
                                                                 guint32 index);
GPROF_AVAILABLE_IN_1_1 const GprofExplanation *gprof_report_explain_marker (GprofReport *self, guint32 thread,
                                                                            const GprofMarker *marker);
GPROF_AVAILABLE_IN_1_1 GprofFunctionRole gprof_report_get_function_role (GprofReport *self, guint32 function);
GPROF_AVAILABLE_IN_1_1 const char *gprof_report_describe_ending (GprofReport *self, guint32 process);
GPROF_AVAILABLE_IN_1_1 const char *gprof_report_describe_heap (GprofReport *self);
GPROF_AVAILABLE_IN_1_1 const GprofHeapSite *gprof_report_get_heap_site (GprofReport *self,
                                                                        gboolean of_objects, guint32 index);

G_END_DECLS
