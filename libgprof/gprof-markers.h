#pragma once

#include "gprof-field.h"
#include "gprof-version.h"

G_BEGIN_DECLS

/**
 * GprofMarkFlags:
 * @GPROF_MARK_DEFAULT: an instant without a stack
 * @GPROF_MARK_STACK: also record the caller's stack
 * @GPROF_MARK_BEGIN: begin an interval, which [func@Gprof.interval_end] ends
 *
 * What kind of marker to write.
 *
 * Since: 1.0
 */
typedef enum /*< flags >*/
{
  GPROF_MARK_DEFAULT = 0,
  GPROF_MARK_STACK = 1 << 0,
  GPROF_MARK_BEGIN = 1 << 1,
} GprofMarkFlags;

GPROF_AVAILABLE_IN_1_0 gboolean gprof_is_recording (void);

GPROF_AVAILABLE_IN_1_0 void gprof_mark (const char *category, const char *name);
GPROF_AVAILABLE_IN_1_0 void gprof_mark_with_stack (const char *category, const char *name);
GPROF_AVAILABLE_IN_1_0 void gprof_mark_printf (const char *category, const char *name, const char *format,
                                               ...) G_GNUC_PRINTF (3, 4);
GPROF_AVAILABLE_IN_1_0 guint64 gprof_mark_printf_full (GprofMarkFlags flags, const char *category,
                                                       const char *name, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
GPROF_AVAILABLE_IN_1_0 guint64 gprof_mark_text (GprofMarkFlags flags, const char *category, const char *name,
                                                const char *text);

GPROF_AVAILABLE_IN_1_0 guint gprof_payload_declare (const char *name, const char *fields, GError **error);
GPROF_AVAILABLE_IN_1_0 guint64 gprof_mark_values (GprofMarkFlags flags, const char *category,
                                                  const char *name, guint payload, const GprofValue *values);
GPROF_AVAILABLE_IN_1_0 guint64 gprof_mark_variant (GprofMarkFlags flags, const char *category,
                                                   const char *name, guint payload, GVariant *values);

GPROF_AVAILABLE_IN_1_0 guint64 gprof_interval_begin (const char *category, const char *name);
GPROF_AVAILABLE_IN_1_0 void gprof_interval_end (guint64 interval);

GPROF_AVAILABLE_IN_1_0 void gprof_counter_set (const char *name, GprofUnit unit, double value);

GPROF_AVAILABLE_IN_1_0 guint gprof_label_push (const char *name);
GPROF_AVAILABLE_IN_1_0 void gprof_label_pop (guint label);

GPROF_AVAILABLE_IN_1_0 void gprof_mark_log (GLogLevelFlags level, const GLogField *fields, gsize n_fields);
GPROF_AVAILABLE_IN_1_0 GLogWriterOutput gprof_log_writer (GLogLevelFlags level, const GLogField *fields,
                                                          gsize n_fields, gpointer user_data);

G_END_DECLS

#ifndef GPROF_WITHOUT_MACROS
#include "gprof-macros.h"
#endif
