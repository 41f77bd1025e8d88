/* Reads the samples, markers and counters of a Gecko profile. */

#include <glib/gi18n-lib.h>
#include <math.h>

#include "gprof-reader-private.h"

#define MAX_TOTAL_DURATION 0x1p62

typedef struct
{
  guint32 index;
  GPtrArray *keys; /* as the payloads spell them */
  GprofValue *values;
  gboolean has_flow_ids; /* as against flows that are integers */
} Schema;

typedef struct
{
  GPtrArray *categories;
  GHashTable *schemas;
} MarkerTypes;

static void
schema_free (gpointer data)
{
  Schema *schema = data;

  g_ptr_array_unref (schema->keys);
  g_free (schema->values);
  g_free (schema);
}

/* The application's name for something, which has a key of its own where the viewer needed another. */
static const char *
read_original_name (const GprofJsonValue *object, const char *own_key, const char *key)
{
  GprofJsonValue own = gprof_json_member (object, own_key);

  return gprof_json_text (own.node != NULL ? own : gprof_json_member (object, key));
}

static gboolean
read_field_type (GprofReader *self, GprofJsonValue value, GprofFieldType *type)
{
  for (*type = 0; *type < G_N_ELEMENTS (gecko_field_formats); ++*type)
    if (g_str_equal (gprof_json_text (value), gecko_field_formats[*type]))
      return TRUE;
  gprof_read_warn_unknown (self, value, GPROF_ENUM_FIELD_TYPE);
  return FALSE;
}

static Schema *
read_schema (GprofReader *self, const GprofJsonValue *row)
{
  Schema *schema = g_new0 (Schema, 1);
  g_autoptr (GArray) fields = g_array_new (FALSE, FALSE, sizeof (GprofField));
  g_autoptr (GStringChunk) texts = g_string_chunk_new (256);
  g_auto (GprofJsonCursor) cursor = gprof_json_cursor (row, "fields");

  schema->keys = g_ptr_array_new_with_free_func (g_free);
  while (gprof_json_cursor_next (&cursor))
    {
      GprofField field = {
        .key = g_string_chunk_insert (texts, read_original_name (&cursor.item, "gprofKey", "key")),
        .label = g_string_chunk_insert (texts, gprof_json_text (gprof_json_member (&cursor.item, "label"))),
      };
      const char *key = gprof_json_text (gprof_json_member (&cursor.item, "key"));

      if (!read_field_type (self, gprof_json_member (&cursor.item, "format"), &field.type))
        continue;
      schema->has_flow_ids |= field.type == GPROF_FIELD_FLOW;
      if (field.type == GPROF_FIELD_INTEGER && gprof_json_member (&cursor.item, "gprofFlow").node != NULL)
        field.type = GPROF_FIELD_FLOW;
      /* With one key for many fields, a few bytes of payload could fill any amount of memory. */
      if (g_ptr_array_find_with_equal_func (schema->keys, key, g_str_equal, NULL))
        gprof_json_fail (cursor.item, _ ("an earlier field has the same key"));
      if (fields->len == GPROF_JSON_MAX_MEMBERS)
        gprof_json_fail (cursor.array, _ ("there are too many fields"));
      g_array_append_val (fields, field);
      g_ptr_array_add (schema->keys, g_strdup (key));
    }

  schema->values = g_new (GprofValue, fields->len);
  schema->index =
      gprof_builder_add_schema (self->builder, &(GprofSchema){ read_original_name (row, "gprofName", "name"),
                                                               fields->len, (GprofField *) fields->data });
  return schema;
}

static void
read_marker_types (GprofReader *self, const GprofJsonValue *meta, const MarkerTypes *types)
{
  g_auto (GprofJsonCursor) categories = gprof_json_cursor (meta, "categories");
  g_auto (GprofJsonCursor) schemas = gprof_json_cursor (meta, "markerSchema");

  while (gprof_json_cursor_next (&categories))
    g_ptr_array_add (types->categories,
                     g_strdup (gprof_json_text (gprof_json_member (&categories.item, "name"))));
  while (gprof_json_cursor_next (&schemas))
    if (!g_hash_table_insert (types->schemas,
                              g_strdup (gprof_json_text (gprof_json_member (&schemas.item, "name"))),
                              read_schema (self, &schemas.item)))
      gprof_json_fail (schemas.item, _ ("an earlier schema has the same name"));
}

static double
read_float (GprofJsonValue value)
{
  const char *word = gprof_json_is_text (value) ? gprof_json_text (value) : "";

  if (gprof_json_is_null (value))
    return NAN;
  if (g_str_equal (word + (*word == '-'), "Infinity"))
    return *word == '-' ? -INFINITY : INFINITY;
  return gprof_json_number (value);
}

static GprofValue
read_value (GprofJsonValue value, GprofFieldType type)
{
  switch (type)
    {
    case GPROF_FIELD_FLOAT:
      return (GprofValue){ .number = read_float (value) };
    case GPROF_FIELD_DURATION:
      return (GprofValue){ .integer = gprof_json_milliseconds (value) };
    case GPROF_FIELD_STRING:
    case GPROF_FIELD_PATH:
      return (GprofValue){ .text = gprof_json_text (value) };
    default:
      return (GprofValue){ .integer = gprof_json_integer (value, G_MININT64, G_MAXINT64) };
    }
}

static GprofValue
read_flow_id (GprofReader *self, GprofJsonValue value)
{
  return (GprofValue){ value.node != NULL
                           ? g_ascii_strtoll (gprof_read_listed_text (value, self->strings), NULL, 10)
                           : 0 };
}

static void
read_payload (GprofReader *self, const GprofJsonValue *data, GHashTable *schemas, GprofMarker *marker)
{
  GprofJsonValue cause = gprof_json_member (data, "cause");
  GprofJsonValue type = gprof_json_member (data, "type");

  if (cause.node != NULL)
    marker->stack = gprof_read_mapped (gprof_json_member (&cause, "stack"), self->stacks);
  if (type.node == NULL)
    return;

  const Schema *schema = g_hash_table_lookup (schemas, gprof_json_text (type));
  if (schema == NULL)
    {
      gprof_json_fail (type, _ ("no schema has this name"));
      return;
    }
  if (schema->index == GPROF_NONE)
    return;

  const GprofField *fields =
      gprof_profile_get_schema (gprof_builder_peek (self->builder), schema->index)->fields;
  for (guint i = 0; i < schema->keys->len; i++)
    {
      GprofJsonValue value = gprof_json_member (data, schema->keys->pdata[i]);

      schema->values[i] = fields[i].type == GPROF_FIELD_FLOW && schema->has_flow_ids
                              ? read_flow_id (self, value)
                              : read_value (value, fields[i].type);
    }
  marker->schema = schema->index;
  marker->values = schema->values;
}

static void
read_marker_times (GprofMarker *marker, GprofJsonValue start, GprofJsonValue end,
                   GprofJsonCursor *unfinished_ends)
{
  if (marker->phase == GPROF_MARKER_UNFINISHED)
    {
      gprof_json_cursor_next (unfinished_ends);
      end = unfinished_ends->item;
    }
  marker->start = gprof_read_time (marker->phase == GPROF_MARKER_ORPHAN ? end : start);
  marker->end = gprof_read_time (marker->phase == GPROF_MARKER_INSTANT ? start : end);
  if (marker->end < marker->start)
    gprof_json_fail (end, _ ("it ends before it starts"));
}

static void
read_markers (GprofReader *self, const GprofJsonValue *row, guint32 thread, const MarkerTypes *types)
{
  g_auto (GprofJsonCursor) unfinished_ends = gprof_json_cursor (row, "gprofUnfinishedEnds");
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (row, "markers"));
  const GprofJsonValue *name = gprof_json_table_add_column (&table, "name");
  const GprofJsonValue *category = gprof_json_table_add_column (&table, "category");
  const GprofJsonValue *phase = gprof_json_table_add_column (&table, "phase");
  const GprofJsonValue *start = gprof_json_table_add_column (&table, "startTime");
  const GprofJsonValue *end = gprof_json_table_add_column (&table, "endTime");
  const GprofJsonValue *data = gprof_json_table_add_column (&table, "data");
  while (gprof_json_table_next (&table))
    {
      GprofMarker marker = {
        .name = gprof_read_listed_text (*name, self->strings),
        .category = gprof_read_listed_text (*category, types->categories),
        .phase = gprof_read_enum (self, *phase, GPROF_ENUM_MARKER_PHASE),
        .stack = GPROF_NONE,
        .schema = GPROF_NONE,
      };

      read_marker_times (&marker, *start, *end, &unfinished_ends);
      if (!gprof_json_is_null (*data))
        read_payload (self, data, types->schemas, &marker);
      gprof_builder_add_marker (self->builder, thread, &marker);
    }
}

/* NULL for a column that is null as a whole. */
static const GprofJsonValue *
add_optional_column (GprofJsonTable *table, const char *key)
{
  return gprof_json_is_null (gprof_json_member (&table->table, key))
             ? NULL
             : gprof_json_table_add_column (table, key);
}

static gint64
read_duration (GprofReader *self, const GprofJsonValue *weight, GprofJsonValue row)
{
  double duration = (weight != NULL ? gprof_json_number (*weight) : 1) * self->info.interval;

  if (duration < 0 || self->total_duration + duration > MAX_TOTAL_DURATION)
    {
      gprof_json_fail (weight != NULL ? *weight : row, _ ("the weight is out of range"));
      return 0;
    }
  self->total_duration += llround (duration);
  return llround (duration);
}

static guint32
read_event_delay (GprofJsonValue value)
{
  if (gprof_json_is_null (value))
    return GPROF_NONE;

  gint64 microseconds = gprof_read_time (value) / 1000;
  if (microseconds < 0 || microseconds >= GPROF_NONE)
    gprof_json_fail (value, _ ("the time is out of range"));
  return microseconds;
}

static void
read_samples (GprofReader *self, const GprofJsonValue *row, guint32 thread)
{
  g_auto (GprofJsonTable) table;
  gint64 lead_in = 0;

  gprof_json_table_init (&table, gprof_json_member (row, "samples"));
  const GprofJsonValue *stack = gprof_json_table_add_column (&table, "stack");
  const GprofJsonValue *time = gprof_json_table_add_column (&table, "time");
  const GprofJsonValue *delay = gprof_json_table_add_column (&table, "eventDelay");
  const GprofJsonValue *weight = add_optional_column (&table, "weight");
  const GprofJsonValue *state = add_optional_column (&table, "gprofState");
  while (gprof_json_table_next (&table))
    {
      gboolean is_lead_in =
          state != NULL && gprof_json_integer (*state, 0, G_MAXINT32) == GECKO_STATE_LEAD_IN;
      GprofSample sample = {
        .time = gprof_read_time (*time),
        .duration = lead_in + read_duration (self, weight, *time),
        .stack = gprof_read_mapped_or_none (*stack, self->stacks),
        .event_delay = read_event_delay (*delay),
        .state = state == NULL || is_lead_in ? GPROF_SAMPLE_RUNNING
                                             : gprof_read_enum (self, *state, GPROF_ENUM_SAMPLE_STATE),
      };

      if (sample.time - sample.duration < -GPROF_READ_MAX_TIME)
        gprof_json_fail (*time, _ ("the time is out of range"));
      /* The last row has nothing to lead in to. */
      if (is_lead_in && table.n_rows_left == 0)
        gprof_json_integer (*state, 0, GECKO_STATE_LEAD_IN - 1);
      lead_in = is_lead_in ? sample.duration : 0;
      if (!is_lead_in)
        gprof_builder_add_sample (self->builder, thread, &sample);
    }
}

static void
read_thread (GprofReader *self, const GprofJsonValue *row, const MarkerTypes *types)
{
  GprofJsonValue own = gprof_json_member (row, "gprof");

  /* The placeholder in a profile without threads. */
  if (gprof_json_is_null (own))
    return;

  GprofJsonValue unsampled = gprof_json_member (&own, "unsampled");
  GprofThread thread = {
    .name = gprof_json_text (gprof_json_member (row, "name")),
    .process = gprof_json_index (gprof_json_member (&own, "process"), self->n_processes),
    .tid = gprof_json_integer (gprof_json_member (&own, "tid"), G_MININT32, G_MAXINT32),
    .is_main = gprof_json_boolean (gprof_json_member (&own, "isMain")),
    .start = gprof_read_time (gprof_json_member (row, "registerTime")),
    .end = gprof_read_time (gprof_json_member (&own, "end")),
    .has_ended = !gprof_json_is_null (gprof_json_member (row, "unregisterTime")),
    .unsampled = gprof_json_is_null (unsampled) ? NULL : gprof_json_text (unsampled),
  };
  guint32 index = gprof_builder_add_thread (self->builder, &thread);

  read_samples (self, row, index);
  read_markers (self, row, index, types);
}

void
gprof_read_threads (GprofReader *self, const GprofJsonValue *root)
{
  GprofJsonValue meta = gprof_json_member (root, "meta");
  g_autoptr (GPtrArray) categories = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) schemas = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, schema_free);
  const MarkerTypes types = { categories, schemas };
  g_auto (GprofJsonCursor) threads = gprof_json_cursor (root, "threads");

  read_marker_types (self, &meta, &types);
  while (gprof_json_cursor_next (&threads))
    read_thread (self, &threads.item, &types);
}
