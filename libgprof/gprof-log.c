/* Turns log messages into markers. */

#include "gprof-markers-private.h"

static const GprofPayload log_payload = { GPROF_SCHEMA_LOG, "sss" };

static const char *
name_level (GLogLevelFlags level)
{
  static const char *const names[] = { "error", "critical", "warning", "message", "info", "debug" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if ((level & (G_LOG_LEVEL_ERROR << i)) != 0)
      return names[i];
  return "other";
}

/* A field with a length need not end in NUL. BUFFER has a byte more than is kept, so that a cut is marked. */
static const char *
find_field (const GLogField *fields, gsize n_fields, const char *key, char *buffer, gsize size)
{
  for (gsize i = 0; i < n_fields; i++)
    if (g_strcmp0 (fields[i].key, key) == 0 && fields[i].value != NULL)
      {
        if (fields[i].length < 0)
          return fields[i].value;

        gsize length = MIN ((gsize) fields[i].length, size - 1);
        buffer[length] = '\0';
        return memcpy (buffer, fields[i].value, length);
      }
  return "";
}

/**
 * gprof_mark_log:
 * @level: the message's level
 * @fields: (array length=n_fields): its fields
 * @n_fields: how many there are
 *
 * Turns a log message into a marker, with a stack if it is a warning or worse. An application that has a log
 * writer calls this from it; any other installs [func@Gprof.log_writer].
 *
 * Since: 1.0
 */
void
gprof_mark_log (GLogLevelFlags level, const GLogField *fields, gsize n_fields)
{
  char domain[GPROF_MAX_NAME], text[GPROF_MAX_TEXT + 2];

  if (!gprof_markers_are_on ())
    return;

  const GprofValue values[] = {
    { .text = name_level (level) },
    { .text = find_field (fields, n_fields, "GLIB_DOMAIN", domain, sizeof domain) },
    { .text = find_field (fields, n_fields, "MESSAGE", text, sizeof text) },
  };
  gboolean is_serious = (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)) != 0;
  gprof_markers_write (is_serious ? GPROF_MARK_STACK : GPROF_MARK_DEFAULT, GPROF_CATEGORY_LOG, GPROF_NAME_LOG,
                       &log_payload, values, GPROF_CALLER ());
}

/**
 * gprof_log_writer:
 * @level: the message's level
 * @fields: (array length=n_fields): its fields
 * @n_fields: how many there are
 * @user_data: (nullable): passed on
 *
 * A log writer that marks each message and then logs it as GLib does by default:
 *
 * ```c
 * g_log_set_writer_func (gprof_log_writer, NULL, NULL);
 * ```
 *
 * Returns: what the default writer returns
 * Since: 1.0
 */
GLogWriterOutput
gprof_log_writer (GLogLevelFlags level, const GLogField *fields, gsize n_fields, gpointer user_data)
{
  gprof_mark_log (level, fields, n_fields);
  return g_log_writer_default (level, fields, n_fields, user_data);
}
