#pragma once

#include <stdlib.h>

#include <glib.h>

#include "gprof-private.h"
#include "recorder/gprof-settings.h"

/* Changes one setting from text, or says what is wrong with it. */
GPROF_PRIVATE gboolean gprof_private_parse_setting (GprofSettings *settings, GprofSetting setting,
                                                    const char *text, GError **error);

/* The same for each of OPTIONS, an a{sv}. */
gboolean gprof_parse_start_options (GprofSettings *settings, GVariant *options, GError **error);

/* The text of the setting “probes” that gives this set. */
char *gprof_format_probes (guint32 probes);

/* Turns a failure into ERROR, and returns whether there was none. */
gboolean gprof_check_failure (GprofFailure failure, int code, GError **error);

/* Any value but 0 counts, so that a misspelt wish for privacy reveals nothing. */
static inline gboolean
gprof_should_redact_stalls (GprofMode mode)
{
  const char *value = secure_getenv ("GPROF_STALL_REDACT");

  return value != NULL && *value != '\0' ? !g_str_equal (value, "0") : mode == GPROF_MODE_STALLS;
}
