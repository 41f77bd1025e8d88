#pragma once

#include <glib-object.h>

#include "gprof-profile-types.h"
#include "gprof-version.h"

G_BEGIN_DECLS

#define GPROF_TYPE_PROFILE (gprof_profile_get_type ())

GPROF_AVAILABLE_IN_1_0
G_DECLARE_FINAL_TYPE (GprofProfile, gprof_profile, GPROF, PROFILE, GObject)

GPROF_AVAILABLE_IN_1_0 const GprofProfileInfo *gprof_profile_get_info (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofStacks *gprof_profile_get_stacks (GprofProfile *self);

GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_libraries (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofLibrary *gprof_profile_get_library (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_symbols (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofSymbol *gprof_profile_get_symbol (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_functions (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofFunction *gprof_profile_get_function (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_frames (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofFrame *gprof_profile_get_frame (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_processes (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofProcess *gprof_profile_get_process (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_threads (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofThread *gprof_profile_get_thread (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_schemas (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofSchema *gprof_profile_get_schema (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_series (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofSeries *gprof_profile_get_series (GprofProfile *self, guint32 index);
GPROF_AVAILABLE_IN_1_0 guint32 gprof_profile_get_n_notes (GprofProfile *self);
GPROF_AVAILABLE_IN_1_0 const GprofNote *gprof_profile_get_note (GprofProfile *self, guint32 index);

GPROF_AVAILABLE_IN_1_0 const GprofMarker *gprof_profile_get_marker (GprofProfile *self, guint32 thread,
                                                                    guint32 index);
GPROF_AVAILABLE_IN_1_0 const GprofValue *gprof_profile_lookup_value (GprofProfile *self,
                                                                     const GprofMarker *marker,
                                                                     const char *key, GprofFieldType type);
GPROF_AVAILABLE_IN_1_0 const char *gprof_profile_lookup_metadata (GprofProfile *self, guint32 process,
                                                                  const char *key);

GPROF_AVAILABLE_IN_1_1 gboolean gprof_marker_has_kind (const GprofMarker *marker, GprofMarkerKind kind);
GPROF_AVAILABLE_IN_1_1 gboolean gprof_library_is_in_family (const GprofLibrary *library,
                                                            GprofLibraryFamily family);

G_END_DECLS
