#pragma once

#include <glib.h>

G_BEGIN_DECLS

/**
 * GprofFieldType:
 * @GPROF_FIELD_INTEGER: a signed 64-bit number
 * @GPROF_FIELD_FLOAT: a double
 * @GPROF_FIELD_BYTES: a size in bytes, as a signed 64-bit number
 * @GPROF_FIELD_DURATION: a time in nanoseconds, as a signed 64-bit number
 * @GPROF_FIELD_STRING: text
 * @GPROF_FIELD_PATH: text that is a file's path
 * @GPROF_FIELD_FLOW: an integer that joins the markers of one process which have it, or 0 for none; the
 *   earliest of them led to each of the others (since 1.1)
 *
 * The type of one value in a marker's payload.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_FIELD_INTEGER,
  GPROF_FIELD_FLOAT,
  GPROF_FIELD_BYTES,
  GPROF_FIELD_DURATION,
  GPROF_FIELD_STRING,
  GPROF_FIELD_PATH,
  GPROF_FIELD_FLOW,
} GprofFieldType;

/**
 * GprofField:
 * @key: the name that programs know the value by
 * @label: (nullable): the name that people see; the key when `NULL`
 * @type: the value's type
 *
 * Describes one value in a marker's payload.
 *
 * Since: 1.0
 */
typedef struct
{
  const char *key;
  const char *label;
  GprofFieldType type;
} GprofField;

/**
 * GprofValue:
 * @integer: the value of an integer, bytes, duration or flow field
 * @number: the value of a float field
 * @text: the value of a string or path field
 *
 * One value in a marker's payload. Its [struct@Gprof.Field] says which member holds it.
 *
 * Since: 1.0
 */
typedef union
{
  gint64 integer;
  double number;
  const char *text;
} GprofValue;

/**
 * GprofUnit:
 * @GPROF_UNIT_NUMBER: a plain number
 * @GPROF_UNIT_BYTES: bytes
 * @GPROF_UNIT_PERCENT: a percentage
 *
 * What a counter's values measure.
 *
 * Since: 1.0
 */
typedef enum
{
  GPROF_UNIT_NUMBER,
  GPROF_UNIT_BYTES,
  GPROF_UNIT_PERCENT,
} GprofUnit;

G_END_DECLS
