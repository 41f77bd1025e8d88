/* Writes markers and their schemas for the Firefox Profiler. */

#include <math.h>

#include "gecko.h"

/* Payload types for which the viewer has code of its own, which expects Firefox's fields. */
static const char *const reserved_names[] = {
  "CompositorScreenshot",
  "DiskIO",
  "DOMEvent",
  "ExtensionText",
  "FileIO",
  "GCMajor",
  "GCMinor",
  "GCSlice",
  "IPC",
  "Jank",
  "JS allocation",
  "Log",
  "Native allocation",
  "Network",
  "PreferenceRead",
  "Styles",
  "Text",
  "tracing",
  "Url",
  "UserTiming",
  NULL,
};

static const char *const reserved_keys[] = {
  "cause", "endTime", "innerWindowID", "stack", "startTime", "type", NULL,
};

static gboolean
is_usable_key (const char *key)
{
  if (!g_ascii_isalpha (*key) || g_strv_contains (reserved_keys, key))
    return FALSE;

  /* Keys also appear in the templates of labels. */
  while (g_ascii_isalnum (*key) || *key == '_' || *key == '-')
    key++;
  return *key == '\0';
}

static GeckoSchema
make_schema_safe (const GprofSchema *schema)
{
  /* Names that begin with the prefix get it too, so that no two become the same. */
  gboolean needs_prefix =
      *schema->name == '\0' || *schema->name == '_' || g_strv_contains (reserved_names, schema->name);
  GeckoSchema safe = { g_strconcat (needs_prefix ? "_" : "", schema->name, NULL),
                       g_new0 (char *, schema->n_fields + 1) };
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);

  for (guint32 i = 0; i < schema->n_fields; i++)
    {
      const char *key = schema->fields[i].key;

      safe.keys[i] = is_usable_key (key) && g_hash_table_add (taken, (gpointer) key)
                         ? g_strdup (key)
                         : g_strdup_printf ("_%u", i);
    }
  return safe;
}

GeckoSchema *
gecko_schemas_new (GprofProfile *profile)
{
  GeckoSchema *schemas = g_new0 (GeckoSchema, gprof_profile_get_n_schemas (profile) + 1);

  for (guint32 i = 0; i < gprof_profile_get_n_schemas (profile); i++)
    schemas[i] = make_schema_safe (gprof_profile_get_schema (profile, i));
  return schemas;
}

void
gecko_schemas_free (GeckoSchema *schemas)
{
  for (GeckoSchema *schema = schemas; schema->name != NULL; schema++)
    {
      g_free (schema->name);
      g_strfreev (schema->keys);
    }
  g_free (schemas);
}

static gboolean
is_text (GprofFieldType type)
{
  return type == GPROF_FIELD_STRING || type == GPROF_FIELD_PATH;
}

static void
put_labels (GprofWriter *out, const GprofSchema *schema, const GeckoSchema *safe)
{
  g_autoptr (GString) details = g_string_new (NULL);

  for (guint32 i = 0; i < schema->n_fields; i++)
    {
      if (schema->fields[i].type == GPROF_FIELD_FLOW)
        continue;
      if (details->len > 0)
        g_string_append (details, ", ");
      /* Text speaks for itself; a number needs its name. Braces would be taken for a placeholder. */
      if (!is_text (schema->fields[i].type) && strpbrk (schema->fields[i].label, "{}") == NULL)
        g_string_append_printf (details, "%s: ", schema->fields[i].label);
      g_string_append_printf (details, "{marker.data.%s}", safe->keys[i]);
    }
  if (details->len > 0)
    {
      put_text (out, "tableLabel", details->str);
      put_text (out, "chartLabel", details->str);
    }
}

static void
put_schema (Gecko *self, const GprofSchema *schema, const GeckoSchema *safe)
{
  GprofWriter *out = self->out;

  put_json (out, NULL, "{");
  put_text (out, "name", safe->name);
  if (!g_str_equal (safe->name, schema->name))
    put_text (out, "gprofName", schema->name);
  put_json (out, "display", "[\"marker-chart\",\"marker-table\"");
  if (g_str_equal (schema->name, GPROF_NAME_STALL))
    put_text (out, NULL, "timeline-overview");
  end_array (out);
  put_labels (out, schema, safe);
  PUT_ARRAY (out, self->is_raw ? "data" : "fields", i, schema->n_fields)
    {
      const GprofField *field = &schema->fields[i];

      put_json (out, NULL, "{");
      put_text (out, "key", safe->keys[i]);
      if (!g_str_equal (safe->keys[i], field->key))
        put_text (out, "gprofKey", field->key);
      put_text (out, "label", field->label);
      /* Release 1.0 refuses a file with a format that it does not know. */
      gboolean is_plain_flow = field->type == GPROF_FIELD_FLOW && self->flow_ids == NULL;
      put_text (out, "format", gecko_field_formats[is_plain_flow ? GPROF_FIELD_INTEGER : field->type]);
      if (is_plain_flow)
        put_json (out, "gprofFlow", "true");
      end_object (out);
    }
  end_object (out);
}

void
gecko_put_schemas (Gecko *self)
{
  PUT_ARRAY (self->out, "markerSchema", i, gprof_profile_get_n_schemas (self->profile))
    put_schema (self, gprof_profile_get_schema (self->profile, i), &self->schemas[i]);
}

const GprofMarker *
gecko_next_marker (Gecko *self, guint32 thread, guint64 *place)
{
  guint64 length = gprof_profile_get_thread (self->profile, thread)->n_markers;

  /* Orphans go first, or the viewer would join one to an earlier unfinished marker of its name. */
  while (*place < 2 * length)
    {
      gboolean wants_orphan = *place < length;
      const GprofMarker *marker =
          gprof_profile_get_marker (self->profile, thread, (*place)++ - (wants_orphan ? 0 : length));

      if ((marker->phase == GPROF_MARKER_ORPHAN) == wants_orphan)
        return marker;
    }
  return NULL;
}

void
gecko_put_marker_start (Gecko *self, const GprofMarker *marker)
{
  put_time_if (self->out, NULL, marker->phase != GPROF_MARKER_ORPHAN, marker->start);
}

void
gecko_put_marker_end (Gecko *self, const GprofMarker *marker)
{
  put_time_if (self->out, NULL,
               marker->phase == GPROF_MARKER_INTERVAL || marker->phase == GPROF_MARKER_ORPHAN, marker->end);
}

static void
put_value (GprofWriter *out, const char *key, GprofFieldType type, GprofValue value)
{
  if (is_text (type))
    put_text (out, key, value.text);
  else if (type != GPROF_FIELD_FLOAT)
    put_exact (out, key, value.integer, type == GPROF_FIELD_DURATION ? 6 : 0);
  else if (isinf (value.number))
    put_text (out, key, value.number > 0 ? "Infinity" : "-Infinity");
  else
    put_number (out, key, value.number);
}

/* The viewer joins equal strings, even those of two processes. */
static void
put_flow_id (Gecko *self, guint32 thread, const char *key, gint64 flow, GeckoStrings *strings)
{
  char text[40];

  if (flow == 0)
    return;
  g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT "@%u", flow,
              gprof_profile_get_thread (self->profile, thread)->process);
  put_index (self->out, key, gecko_strings_add (strings, g_string_chunk_insert_const (self->flow_ids, text)));
}

static void
put_stack (Gecko *self, guint32 thread, guint32 stack, gint64 time)
{
  GprofWriter *out = self->out;

  put_json (out, self->is_raw ? "stack" : "cause", "{");
  gecko_put_id (out, "tid", self->tids[thread], FALSE);
  if (self->is_raw)
    put_json (out, "samples", "{\"schema\":{\"stack\":0,\"time\":1},\"data\":[[");
  put_index (out, self->is_raw ? NULL : "stack", stack);
  put_time (out, self->is_raw ? NULL : "time", time);
  gprof_write (out, self->is_raw ? "]]}}" : "}");
}

void
gecko_put_marker_data (Gecko *self, guint32 thread, const GprofMarker *marker, guint32 stack,
                       GeckoStrings *strings)
{
  if (marker->schema == GPROF_NONE && stack == GPROF_NONE)
    {
      put_json (self->out, NULL, "null");
      return;
    }

  put_json (self->out, NULL, "{");
  if (marker->schema != GPROF_NONE)
    {
      const GprofSchema *schema = gprof_profile_get_schema (self->profile, marker->schema);
      const GeckoSchema *safe = &self->schemas[marker->schema];

      put_text (self->out, "type", safe->name);
      for (guint32 i = 0; i < schema->n_fields; i++)
        if (schema->fields[i].type == GPROF_FIELD_FLOW && self->flow_ids != NULL)
          put_flow_id (self, thread, safe->keys[i], marker->values[i].integer, strings);
        else
          put_value (self->out, safe->keys[i], schema->fields[i].type, marker->values[i]);
    }
  if (stack != GPROF_NONE)
    put_stack (self, thread, stack, marker->start);
  end_object (self->out);
}
