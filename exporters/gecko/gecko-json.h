#pragma once

#include "gprof-writer.h"

/* JSON that places its own commas. Where a function takes a KEY, NULL makes the value an array's item. */

#define JSON_MAX_EXACT_INTEGER (G_GINT64_CONSTANT (1) << 53)

static inline void
put_key (GprofWriter *out, const char *key)
{
  /* The writer flushes before it adds, so the last character is always still there. */
  char last = out->length > 0 ? out->buffer[out->length - 1] : '[';

  if (last != '[' && last != '{' && last != ':')
    gprof_write_char (out, ',');
  if (key != NULL)
    {
      gprof_write_char (out, '"');
      gprof_write (out, key);
      gprof_write (out, "\":");
    }
}

/* TEXT is JSON already: a value, the start of one, or several members. */
static inline void
put_json (GprofWriter *out, const char *key, const char *text)
{
  put_key (out, key);
  gprof_write (out, text);
}

static inline void
put_text (GprofWriter *out, const char *key, const char *text)
{
  put_key (out, key);
  gprof_write_json_string (out, text);
}

static inline void
put_boolean (GprofWriter *out, const char *key, gboolean value)
{
  put_json (out, key, value ? "true" : "false");
}

static inline void
put_number (GprofWriter *out, const char *key, double value)
{
  put_key (out, key);
  gprof_write_json_number (out, value);
}

static inline void
put_scaled (GprofWriter *out, const char *key, gint64 value, guint decimals)
{
  put_key (out, key);
  gprof_write_scaled (out, value, decimals);
}

/* Quoted when a reader that keeps numbers as doubles would lose digits. */
static inline void
put_exact (GprofWriter *out, const char *key, gint64 value, guint decimals)
{
  gint64 limit = decimals == 0 ? JSON_MAX_EXACT_INTEGER : JSON_MAX_EXACT_INTEGER / 2;
  gboolean is_wide = value > limit || value < -limit;

  put_key (out, key);
  if (is_wide)
    gprof_write_char (out, '"');
  gprof_write_scaled (out, value, decimals);
  if (is_wide)
    gprof_write_char (out, '"');
}

static inline void
put_integer (GprofWriter *out, const char *key, gint64 value)
{
  put_exact (out, key, value, 0);
}

static inline void
put_unsigned (GprofWriter *out, const char *key, guint64 value)
{
  char digits[24];

  if (value <= G_MAXINT64)
    {
      put_integer (out, key, value);
      return;
    }
  g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, value);
  put_text (out, key, digits);
}

/* Nanoseconds, as milliseconds. */
static inline void
put_time (GprofWriter *out, const char *key, gint64 time)
{
  put_scaled (out, key, time, 6);
}

static inline void
put_time_if (GprofWriter *out, const char *key, gboolean is_known, gint64 time)
{
  if (is_known)
    put_time (out, key, time);
  else
    put_json (out, key, "null");
}

/* VALUE is scaled by DECIMALS, or is GPROF_NONE for null. */
static inline void
put_optional (GprofWriter *out, const char *key, guint32 value, guint decimals)
{
  if (value != GPROF_NONE)
    put_scaled (out, key, value, decimals);
  else
    put_json (out, key, "null");
}

static inline void
put_index (GprofWriter *out, const char *key, guint32 index)
{
  put_optional (out, key, index, 0);
}

static inline void
put_line (GprofWriter *out, const char *key, guint32 line)
{
  put_index (out, key, line != 0 ? line : GPROF_NONE);
}

static inline gboolean
array_goes_on (GprofWriter *out, gboolean has_more)
{
  if (!has_more)
    gprof_write_char (out, ']');
  return has_more;
}

/* Writes an array around the statement that follows, which runs for each I below LENGTH. */
#define PUT_ARRAY(out, key, i, length)                                                                       \
  for (guint32 i = (put_json (out, key, "["), 0); array_goes_on (out, (i) < (length)); (i)++)

static inline void
put_constant_column (GprofWriter *out, const char *key, guint32 length, const char *json)
{
  PUT_ARRAY (out, key, i, length)
    put_json (out, NULL, json);
}

static inline void
end_object (GprofWriter *out)
{
  gprof_write_char (out, '}');
}

static inline void
end_array (GprofWriter *out)
{
  gprof_write_char (out, ']');
}

static inline void
end_table (GprofWriter *out, guint32 length)
{
  put_integer (out, "length", length);
  end_object (out);
}
