#pragma once

#include <glib.h>

#include "gprof-private.h"
#include "recorder/gprof-settings.h"

/* Changes one setting from text, or says what is wrong with it. */
GPROF_PRIVATE gboolean gprof_private_parse_setting (GprofSettings *settings, GprofSetting setting,
                                                    const char *text, GError **error);

/* The same for each of OPTIONS, an a{sv}. */
gboolean gprof_parse_start_options (GprofSettings *settings, GVariant *options, GError **error);

/* Turns a failure into ERROR, and returns whether there was none. */
gboolean gprof_check_failure (GprofFailure failure, int code, GError **error);
