#pragma once

#include <json-glib/json-glib.h>

#include "gather/profile/gprof-monitor-private.h"
#include "gprof-json-plain-private.h"

/* What one value may hold, not counting what is in its arrays. */
#define GPROF_JSON_MAX_MEMBERS 10000
#define GPROF_JSON_MAX_VALUE_BYTES (64 << 20)

/* JSON of any size, in bounded memory. json-glib needs fifteen times the size of what it parses, so it gets
 * the text in pieces: an array stays unparsed until a cursor walks it, an item at a time. Plain items
 * do without json-glib.
 *
 * The first error is kept. After it every function returns zero or an empty string and cursors end, so check
 * gprof_json_ok() only before relying on a result. */
typedef struct
{
  const char *text;
  gsize length;
  const GprofMonitor *monitor;
  gsize n_parsed;
  GError *error;
  GHashTable *array_ends;
} GprofJson;

/* A value and where it is, for messages. It lives no longer than its parent. */
typedef struct _GprofJsonValue GprofJsonValue;
struct _GprofJsonValue
{
  GprofJson *json;
  union
  {
    JsonNode *node; /* NULL when it is missing, and otherwise of use only to these functions */
    const GprofJsonPlain *plain;
  };
  const GprofJsonValue *parent;
  const char *key; /* NULL in an array */
  guint32 index;
  gboolean is_plain;
};

typedef struct
{
  GprofJsonValue array;
  GprofJsonValue item; /* valid until the next step */
  const char *next;
  JsonParser *parser;
  GprofJsonPlainStore *store;
} GprofJsonCursor;

/* Accepts only strict JSON in UTF-8 that is not nested too deeply, since json-glib takes more and recurses
 * without bound. A NUL must follow TEXT. ARRAY_ENDS gets the end of each long array, by its start. */
gboolean gprof_json_check (const char *text, gsize length, GHashTable *array_ends, GError **error);

/* Checks the text and returns its root, which PARSER owns. */
GprofJsonValue gprof_json_parse (GprofJson *self, JsonParser *parser);

static inline gboolean
gprof_json_ok (const GprofJson *self)
{
  return self->error == NULL;
}

/* Where VALUE is, as in threads[0].name. */
char *gprof_json_locate (GprofJsonValue value);
/* Fails with a message about VALUE. */
void gprof_json_fail (GprofJsonValue value, const char *format, ...) G_GNUC_PRINTF (2, 3);

GprofJsonValue gprof_json_member (const GprofJsonValue *object, const char *key);
gboolean gprof_json_is_object (GprofJsonValue value);
gboolean gprof_json_is_null (GprofJsonValue value);
gboolean gprof_json_is_text (GprofJsonValue value);

const char *gprof_json_text (GprofJsonValue value);
gboolean gprof_json_boolean (GprofJsonValue value);
/* Always finite. */
double gprof_json_number (GprofJsonValue value);
/* These take any spelling of a whole number, and a string of digits. */
gint64 gprof_json_integer (GprofJsonValue value, gint64 min, gint64 max);
guint64 gprof_json_unsigned (GprofJsonValue value);
/* An index into a table of LENGTH rows. */
guint32 gprof_json_index (GprofJsonValue value, guint32 length);
/* Milliseconds, as nanoseconds. */
gint64 gprof_json_milliseconds (GprofJsonValue value);

GprofJsonCursor gprof_json_cursor (const GprofJsonValue *object, const char *key);
/* Steps to the next item, if there is one. */
gboolean gprof_json_cursor_next (GprofJsonCursor *self);
void gprof_json_cursor_clear (GprofJsonCursor *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofJsonCursor, gprof_json_cursor_clear)

/* Walks the columns of a table side by side, and checks them against its "length". */
typedef struct
{
  GprofJsonValue table;
  guint32 n_rows_left;
  guint n_columns;
  GprofJsonCursor columns[12];
} GprofJsonTable;

void gprof_json_table_init (GprofJsonTable *self, GprofJsonValue table);
/* Returns where the column's cell will be after each step. */
const GprofJsonValue *gprof_json_table_add_column (GprofJsonTable *self, const char *key);
gboolean gprof_json_table_next (GprofJsonTable *self);
void gprof_json_table_clear (GprofJsonTable *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GprofJsonTable, gprof_json_table_clear)
