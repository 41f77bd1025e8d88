#pragma once

#include <json-glib/json-glib.h>

/* Shorthands for a JsonBuilder. KEY is NULL for an item of an array. */

/* Opens the root object, which says what it is. */
JsonBuilder *gprof_json_new (const char *format, int version);
/* Closes it, frees the builder, and returns text that is also safe for a terminal. */
char *gprof_json_finish (JsonBuilder *json);

void gprof_json_begin_object (JsonBuilder *json, const char *key);
void gprof_json_begin_array (JsonBuilder *json, const char *key);
void gprof_json_add_integer (JsonBuilder *json, const char *key, gint64 value);
void gprof_json_add_boolean (JsonBuilder *json, const char *key, gboolean value);
/* These add null for NULL, and for a number that is not finite. */
void gprof_json_add_string (JsonBuilder *json, const char *key, const char *value);
void gprof_json_add_number (JsonBuilder *json, const char *key, double value);
void gprof_json_add_milliseconds (JsonBuilder *json, const char *key, double nanoseconds);
