#pragma once

#include <gio/gio.h>

#include "gprof-profile.h"

G_BEGIN_DECLS

GPROF_AVAILABLE_IN_1_0 gboolean gprof_profile_write_report (GprofProfile *self, guint max_rows,
                                                            GOutputStream *stream, GCancellable *cancellable,
                                                            GError **error);

G_END_DECLS
