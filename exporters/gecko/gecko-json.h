#pragma once

#include "gprof-writer.h"

/* How the Gecko layouts spell wide integers, times, absent values and tables. */

#define JSON_MAX_EXACT_INTEGER (G_GINT64_CONSTANT (1) << 53)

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
put_unsigned (GprofWriter *out, const char *key, guint64 value)
{
  char digits[24];

  if (value <= G_MAXINT64)
    {
      put_exact (out, key, value, 0);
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

static inline void
put_constant_column (GprofWriter *out, const char *key, guint32 length, const char *json)
{
  PUT_ARRAY (out, key, i, length)
    put_json (out, NULL, json);
}

static inline void
end_table (GprofWriter *out, guint32 length)
{
  put_integer (out, "length", length);
  end_object (out);
}
