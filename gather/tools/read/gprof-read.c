/* Reads back the Gecko JSON that we wrote. */

#include "gprof-read-private.h"

#include <glib/gi18n-lib.h>

#include "gprof-error.h"
#include "gprof-load-private.h"
#include "gprof-reader-private.h"

#define SKIPPED_SOURCES_KEY "gprof-skipped-sources"

guint32
gprof_read_mapped (GprofJsonValue value, GArray *map)
{
  guint32 index = gprof_json_index (value, map->len);

  return gprof_json_ok (value.json) ? g_array_index (map, guint32, index) : GPROF_NONE;
}

guint32
gprof_read_mapped_or_none (GprofJsonValue value, GArray *map)
{
  return gprof_json_is_null (value) ? GPROF_NONE : gprof_read_mapped (value, map);
}

const char *
gprof_read_listed_text (GprofJsonValue value, GPtrArray *texts)
{
  guint32 index = gprof_json_index (value, texts->len);

  return gprof_json_ok (value.json) ? texts->pdata[index] : "";
}

gint64
gprof_read_time (GprofJsonValue value)
{
  gint64 time = gprof_json_milliseconds (value);

  if (time > GPROF_READ_MAX_TIME || time < -GPROF_READ_MAX_TIME)
    gprof_json_fail (value, _ ("the time is out of range"));
  return gprof_json_ok (value.json) ? time : 0;
}

/* Tells the user, and leaves a note for whoever reads what is made from this profile. */
static void
warn_of_newer (GprofReader *self, const char *format, const char *detail)
{
  g_autofree char *english = g_strdup_printf (format, detail);
  g_autofree char *translated = g_strdup_printf (_ (format), detail);

  gprof_builder_add_note (self->builder,
                          &(GprofNote){ GPROF_NOTE_WARNING, GPROF_NONE, "newer-file", english });
  gprof_monitor_warn (self->json.monitor, translated);
}

void
gprof_read_warn_unknown (GprofReader *self, GprofJsonValue value, GprofEnum type)
{
  if (self->has_warned[type] || !gprof_json_ok (&self->json))
    return;

  g_autofree char *path = gprof_json_locate (value);
  self->has_warned[type] = TRUE;
  warn_of_newer (
      self,
      type == GPROF_ENUM_FIELD_TYPE
          ? N_ ("Fields of a type that only a newer libgprof knows were left out, first at %s.")
          : N_ ("Values that only a newer libgprof knows were read as more general ones, first at %s."),
      path);
}

guint
gprof_read_enum (GprofReader *self, GprofJsonValue value, GprofEnum type)
{
  guint number = gprof_json_integer (value, 0, G_MAXINT32);
  guint known = gprof_enum_for_release (gprof_additions, type, number, GPROF_MINOR_VERSION);

  if (known != number)
    gprof_read_warn_unknown (self, value, type);
  return known;
}

static gboolean
has_member (GprofJsonValue object, const char *key)
{
  return gprof_json_is_object (object) && gprof_json_member (&object, key).node != NULL;
}

static gint64
read_version (const GprofJsonValue *root, const char *part, const char *key)
{
  GprofJsonValue object = gprof_json_member (root, part);

  return gprof_json_integer (gprof_json_member (&object, key), 1, G_MAXINT);
}

/* Returns NULL for a profile that we can read. */
static char *
describe_foreign (const GprofJsonValue *root)
{
  if (!gprof_json_is_object (*root) || has_member (*root, "traceEvents"))
    return g_strdup (_ ("This looks like a Chrome trace. Only the gecko exporter’s files can be read."));
  if (!has_member (*root, "meta") || !has_member (*root, "threads"))
    return g_strdup (_ ("This JSON is not a Gecko profile. Only the gecko exporter’s files can be read."));
  if (!has_member (gprof_json_member (root, "meta"), "preprocessedProfileVersion"))
    return g_strdup (_ ("This is a raw Gecko profile, from another tool or from layout=raw. Only libgprof’s "
                        "processed layout can be read."));

  int version = read_version (root, "meta", "preprocessedProfileVersion");
  int extension = has_member (*root, "gprof") ? read_version (root, "gprof", "version") : 0;
  if (extension > GECKO_EXTENSION_VERSION)
    return g_strdup_printf (
        _ ("This profile is from a newer libgprof: its format is version %d, and this one "
           "reads up to %d"),
        extension, GECKO_EXTENSION_VERSION);
  if (version > GECKO_PROCESSED_VERSION)
    return g_strdup_printf (
        _ ("This is a newer Gecko profile, version %d where libgprof reads %d. If the Firefox "
           "Profiler saved it, use the original file."),
        version, GECKO_PROCESSED_VERSION);
  if (extension == 0 || version != GECKO_PROCESSED_VERSION)
    return g_strdup (_ ("This Gecko profile is from another tool. Only libgprof’s own can be read."));
  return NULL;
}

static void
read_info (GprofReader *self, const GprofJsonValue *meta, const GprofJsonValue *own)
{
  GprofProfileInfo *info = &self->info;

  info->interval = gprof_read_time (gprof_json_member (meta, "interval"));
  if (info->interval <= 0)
    gprof_json_fail (gprof_json_member (meta, "interval"), _ ("it should be more than zero"));
  info->origin_real =
      gprof_json_integer (gprof_json_member (own, "originRealNs"), 0, G_MAXINT64 - GPROF_READ_MAX_TIME);
  info->origin_monotonic = gprof_json_integer (gprof_json_member (own, "originMonotonicNs"),
                                               -GPROF_READ_MAX_TIME, GPROF_READ_MAX_TIME);
  info->clock_id = gprof_json_text (gprof_json_member (own, "clockId"));
  info->start = gprof_read_time (gprof_json_member (own, "start"));
  info->end = gprof_read_time (gprof_json_member (own, "end"));
  if (info->end < info->start)
    gprof_json_fail (gprof_json_member (own, "end"), _ ("it ends before it starts"));
}

/* Unknown keys may be any tool's, so it takes the writer's version to tell that some hold data of ours. */
static void
check_release (GprofReader *self, const GprofJsonValue *own)
{
  GprofJsonValue value = gprof_json_member (own, "minorVersion");
  int minor = value.node != NULL ? gprof_json_integer (value, 0, G_MAXINT) : 0;
  g_autofree char *version = g_strdup_printf ("%d.%d", GPROF_MAJOR_VERSION, minor);

  if (minor > GPROF_MINOR_VERSION)
    warn_of_newer (
        self, N_ ("The newer libgprof %s wrote this profile. Any kind of data that it added was left out."),
        version);
}

static void
read_process (GprofReader *self, const GprofJsonValue *row)
{
  GprofProcess process = {
    .id = gprof_json_text (gprof_json_member (row, "id")),
    .name = gprof_json_text (gprof_json_member (row, "name")),
    .command_line = gprof_json_text (gprof_json_member (row, "commandLine")),
    .pid = gprof_json_integer (gprof_json_member (row, "pid"), G_MININT32, G_MAXINT32),
    .parent_pid = gprof_json_integer (gprof_json_member (row, "parentPid"), G_MININT32, G_MAXINT32),
    .start = gprof_read_time (gprof_json_member (row, "start")),
    .end = gprof_read_time (gprof_json_member (row, "end")),
    .ending = gprof_read_enum (self, gprof_json_member (row, "ending"), GPROF_ENUM_ENDING),
    .ending_code = gprof_json_integer (gprof_json_member (row, "endingCode"), G_MININT32, G_MAXINT32),
    .n_ticks = gprof_json_unsigned (gprof_json_member (row, "ticks")),
    .tick_cost_total = gprof_json_unsigned (gprof_json_member (row, "tickTotalNs")),
    .tick_cost_min = gprof_json_unsigned (gprof_json_member (row, "tickMinNs")),
    .tick_cost_max = gprof_json_unsigned (gprof_json_member (row, "tickMaxNs")),
  };

  self->n_processes = gprof_builder_add_process (self->builder, &process) + 1;
}

static void
read_series (GprofReader *self, const GprofJsonValue *row)
{
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, *row);
  const GprofJsonValue *time_cell = gprof_json_table_add_column (&table, "time");
  const GprofJsonValue *value_cell = gprof_json_table_add_column (&table, "value");
  while (gprof_json_table_next (&table))
    {
      gint64 time = gprof_read_time (*time_cell);
      double value = gprof_json_number (*value_cell);

      if (times->len > 0 && time < g_array_index (times, gint64, times->len - 1))
        gprof_json_fail (*time_cell, _ ("the times are not in order"));
      g_array_append_val (times, time);
      g_array_append_val (values, value);
    }

  GprofSeries series = {
    .name = gprof_json_text (gprof_json_member (row, "name")),
    .process = gprof_json_index (gprof_json_member (row, "process"), self->n_processes),
    .unit = gprof_read_enum (self, gprof_json_member (row, "unit"), GPROF_ENUM_UNIT),
    .is_history = gprof_json_boolean (gprof_json_member (row, "isHistory")),
    .length = times->len,
    .times = (gint64 *) times->data,
    .values = (double *) values->data,
  };
  gprof_builder_add_series (self->builder, &series);
}

static void
read_note (GprofReader *self, const GprofJsonValue *row)
{
  GprofJsonValue process = gprof_json_member (row, "process");
  GprofNote note = {
    .kind = gprof_read_enum (self, gprof_json_member (row, "kind"), GPROF_ENUM_NOTE_KIND),
    .process = gprof_json_is_null (process) ? GPROF_NONE : gprof_json_index (process, self->n_processes),
    .key = gprof_json_text (gprof_json_member (row, "key")),
    .text = gprof_json_text (gprof_json_member (row, "text")),
    .count = gprof_json_unsigned (gprof_json_member (row, "count")),
    .bytes = gprof_json_unsigned (gprof_json_member (row, "bytes")),
  };

  gprof_builder_add_note (self->builder, &note);
}

static void
read_string (GprofReader *self, const GprofJsonValue *item)
{
  g_ptr_array_add (self->strings, g_strdup (gprof_json_text (*item)));
}

static void
read_each (GprofReader *self, const GprofJsonValue *object, const char *key,
           void (*read_item) (GprofReader *self, const GprofJsonValue *item))
{
  g_auto (GprofJsonCursor) cursor = gprof_json_cursor (object, key);

  while (gprof_json_cursor_next (&cursor))
    read_item (self, &cursor.item);
}

static GprofProfile *
read_document (GprofReader *self, JsonParser *parser)
{
  GprofJsonValue root = gprof_json_parse (&self->json, parser);
  g_autofree char *foreign = describe_foreign (&root);

  if (gprof_json_ok (&self->json) && foreign != NULL)
    g_set_error_literal (&self->json.error, GPROF_ERROR, GPROF_ERROR_BAD_PROFILE, foreign);

  GprofJsonValue meta = gprof_json_member (&root, "meta");
  GprofJsonValue own = gprof_json_member (&root, "gprof");
  GprofJsonValue shared = gprof_json_member (&root, "shared");
  read_info (self, &meta, &own);
  check_release (self, &own);
  read_each (self, &own, "processes", read_process);
  read_each (self, &own, "series", read_series);
  read_each (self, &own, "notes", read_note);
  read_each (self, &shared, "stringArray", read_string);
  gprof_read_code (self, &root);
  gprof_read_threads (self, &root);
  gprof_read_heaps (self, &own);
  if (!gprof_json_ok (&self->json))
    return NULL;

  GprofProfile *profile = gprof_builder_finish (self->builder, &self->info);
  if (profile == NULL)
    return gprof_fail_for_memory (&self->json.error);
  g_object_set_data (G_OBJECT (profile), SKIPPED_SOURCES_KEY, GINT_TO_POINTER (self->has_sources));
  gprof_monitor_progress (self->json.monitor, "decode", 1);
  return profile;
}

GprofProfile *
gprof_read_profile_from_stream (GInputStream *stream, const GprofMonitor *monitor, GError **error)
{
  gsize length;
  g_autofree char *text = gprof_load_text (stream, &length, gprof_monitor_get_cancellable (monitor), error);

  if (text == NULL)
    return NULL;

  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GPtrArray) strings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GArray) stacks = g_array_new (FALSE, FALSE, sizeof (guint32));
  GprofReader reader = { { text, length, monitor }, builder, .strings = strings, .stacks = stacks };
  GprofProfile *profile = read_document (&reader, parser);

  if (profile == NULL)
    g_propagate_error (error, reader.json.error);
  return profile;
}

GprofProfile *
gprof_read_profile (GFile *file, const GprofMonitor *monitor, GError **error)
{
  /* GIO's own message names the file. */
  g_autoptr (GFileInputStream) stream = g_file_read (file, gprof_monitor_get_cancellable (monitor), error);

  if (stream == NULL)
    return NULL;

  GprofProfile *profile = gprof_read_profile_from_stream (G_INPUT_STREAM (stream), monitor, error);
  if (profile == NULL)
    {
      g_autofree char *name = g_file_get_parse_name (file);

      g_prefix_error (error, _ ("Cannot read “%s”: "), name);
    }
  return profile;
}

gboolean
gprof_read_skipped_sources (GprofProfile *profile)
{
  return g_object_get_data (G_OBJECT (profile), SKIPPED_SOURCES_KEY) != NULL;
}
