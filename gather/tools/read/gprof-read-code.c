/* Each table's reader returns, for each of the file's rows, what later tables need of it. */

#include <glib/gi18n-lib.h>

#include "gprof-reader-private.h"

static GArray *
new_map (void)
{
  return g_array_new (FALSE, FALSE, sizeof (guint32));
}

static void
append (GArray *map, guint32 index)
{
  g_array_append_val (map, index);
}

static guint32
read_line (GprofJsonValue value)
{
  return gprof_json_is_null (value) ? 0 : gprof_json_integer (value, 0, G_MAXUINT32);
}

static gboolean
is_minus_one (GprofJsonValue value)
{
  return !gprof_json_is_text (value) && gprof_json_number (value) == -1;
}

/* A build id becomes part of the paths and URLs of debug files. */
static const char *
read_build_id (GprofJsonValue value)
{
  const char *id = gprof_json_is_null (value) ? "" : gprof_json_text (value);

  if (id[strspn (id, "0123456789abcdef")] != '\0')
    gprof_json_fail (value, _ ("it should be lower-case hexadecimal digits"));
  return id;
}

static GArray *
read_libraries (GprofReader *self, const GprofJsonValue *root)
{
  GArray *map = new_map ();
  g_auto (GprofJsonCursor) rows = gprof_json_cursor (root, "libs");

  while (gprof_json_cursor_next (&rows))
    {
      GprofLibrary library = {
        .name = gprof_json_text (gprof_json_member (&rows.item, "name")),
        .path = gprof_json_text (gprof_json_member (&rows.item, "path")),
        .build_id = read_build_id (gprof_json_member (&rows.item, "codeId")),
        .arch = gprof_json_text (gprof_json_member (&rows.item, "arch")),
        .size = gprof_json_unsigned (gprof_json_member (&rows.item, "gprofSize")),
        .symbols =
            gprof_read_enum (self, gprof_json_member (&rows.item, "gprofSymbols"), GPROF_ENUM_SYMBOL_LEVEL),
      };

      append (map, gprof_builder_add_library (self->builder, &library));
    }
  return map;
}

static GArray *
read_resources (const GprofJsonValue *shared, GArray *libraries)
{
  GArray *map = new_map ();
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (shared, "resourceTable"));
  const GprofJsonValue *library = gprof_json_table_add_column (&table, "lib");
  while (gprof_json_table_next (&table))
    append (map, gprof_read_mapped (*library, libraries));
  return map;
}

static GPtrArray *
read_files (GprofReader *self, const GprofJsonValue *shared)
{
  GPtrArray *files = g_ptr_array_new ();
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (shared, "sources"));
  const GprofJsonValue *name = gprof_json_table_add_column (&table, "filename");
  const GprofJsonValue *content = gprof_json_table_add_column (&table, "content");
  while (gprof_json_table_next (&table))
    {
      g_ptr_array_add (files, (gpointer) gprof_read_listed_text (*name, self->strings));
      self->has_sources |= gprof_json_is_text (*content);
    }
  return files;
}

static GArray *
read_symbols (GprofReader *self, const GprofJsonValue *shared, GArray *libraries)
{
  GArray *map = new_map ();
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (shared, "nativeSymbols"));
  const GprofJsonValue *name = gprof_json_table_add_column (&table, "name");
  const GprofJsonValue *library = gprof_json_table_add_column (&table, "libIndex");
  const GprofJsonValue *address = gprof_json_table_add_column (&table, "address");
  const GprofJsonValue *size = gprof_json_table_add_column (&table, "functionSize");
  while (gprof_json_table_next (&table))
    {
      GprofSymbol symbol = {
        .name = gprof_read_listed_text (*name, self->strings),
        .library = gprof_read_mapped (*library, libraries),
        .address = gprof_json_unsigned (*address),
        .size = gprof_json_is_null (*size) ? 0 : gprof_json_unsigned (*size),
      };

      append (map, gprof_builder_add_symbol (self->builder, &symbol));
    }
  return map;
}

/* Release 1.0 kept a wait's reason only in its name. */
static GprofWaitKind
parse_wait_of_1_0 (const char *name, char **system_call)
{
  static const char prefix[] = "[blocked in ";

  if (g_str_has_prefix (name, prefix))
    *system_call = g_strndup (name + strlen (prefix), strcspn (name + strlen (prefix), "]"));
  return g_str_equal (name, "[waiting for a CPU]")             ? GPROF_WAIT_CPU
         : g_str_equal (name, "[idle]")                        ? GPROF_WAIT_IDLE
         : g_str_equal (name, "[before the profiler started]") ? GPROF_WAIT_BEFORE_START
                                                               : GPROF_WAIT_BLOCKED;
}

static GArray *
read_functions (GprofReader *self, const GprofJsonValue *shared, GArray *resources, GPtrArray *files)
{
  GArray *map = new_map ();
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (shared, "funcTable"));
  const GprofJsonValue *name = gprof_json_table_add_column (&table, "name");
  const GprofJsonValue *source = gprof_json_table_add_column (&table, "source");
  const GprofJsonValue *line = gprof_json_table_add_column (&table, "lineNumber");
  const GprofJsonValue *resource = gprof_json_table_add_column (&table, "resource");
  const GprofJsonValue *kind = gprof_json_table_add_column (&table, "gprofKind");
  gboolean has_waits = gprof_json_member (&table.table, "gprofWait").node != NULL;
  const GprofJsonValue *wait = has_waits ? gprof_json_table_add_column (&table, "gprofWait") : NULL;
  const GprofJsonValue *call = has_waits ? gprof_json_table_add_column (&table, "gprofSystemCall") : NULL;
  gboolean has_learned = gprof_json_member (&table.table, "gprofLearned").node != NULL;
  const GprofJsonValue *learned = has_learned ? gprof_json_table_add_column (&table, "gprofLearned") : NULL;
  const GprofJsonValue *type = has_learned ? gprof_json_table_add_column (&table, "gprofType") : NULL;
  while (gprof_json_table_next (&table))
    {
      GprofFunction function = {
        .name = gprof_read_listed_text (*name, self->strings),
        .file = gprof_json_is_null (*source) ? NULL : gprof_read_listed_text (*source, files),
        .line = read_line (*line),
        .library = is_minus_one (*resource) ? GPROF_NONE : gprof_read_mapped (*resource, resources),
        .kind = gprof_read_enum (self, *kind, GPROF_ENUM_FUNCTION_KIND),
        .is_learned = has_learned && gprof_json_integer (*learned, 0, 1),
        .type_name = has_learned && !gprof_json_is_null (*type) ? gprof_json_text (*type) : NULL,
      };
      g_autofree char *old_call = NULL;

      if (function.kind == GPROF_FUNCTION_WAIT && has_waits)
        {
          function.wait = gprof_read_enum (self, *wait, GPROF_ENUM_WAIT_KIND) ?: GPROF_WAIT_BLOCKED;
          function.system_call = gprof_json_is_null (*call) ? NULL : gprof_json_text (*call);
        }
      else if (function.kind == GPROF_FUNCTION_WAIT)
        {
          function.wait = parse_wait_of_1_0 (function.name, &old_call);
          function.system_call = old_call;
        }

      /* Rows that look alike are different functions, such as two static ones without debug information. */
      append (map, gprof_builder_add_function (self->builder, &function, map->len));
    }
  return map;
}

static GArray *
read_frames (GprofReader *self, const GprofJsonValue *shared, GArray *functions, GArray *symbols)
{
  GArray *map = new_map ();
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (shared, "frameTable"));
  const GprofJsonValue *address = gprof_json_table_add_column (&table, "address");
  const GprofJsonValue *function = gprof_json_table_add_column (&table, "func");
  const GprofJsonValue *symbol = gprof_json_table_add_column (&table, "nativeSymbol");
  const GprofJsonValue *line = gprof_json_table_add_column (&table, "line");
  const GprofJsonValue *depth = gprof_json_table_add_column (&table, "inlineDepth");
  while (gprof_json_table_next (&table))
    {
      GprofFrame frame = {
        .address = is_minus_one (*address) ? GPROF_NO_ADDRESS : gprof_json_unsigned (*address),
        .function = gprof_read_mapped (*function, functions),
        .symbol = gprof_read_mapped_or_none (*symbol, symbols),
        .line = read_line (*line),
        .inline_depth = gprof_json_integer (*depth, 0, G_MAXUINT16),
      };

      append (map, gprof_builder_add_frame (self->builder, &frame));
    }
  return map;
}

static void
read_stacks (GprofReader *self, const GprofJsonValue *shared, GArray *frames)
{
  g_auto (GprofJsonTable) table;

  gprof_json_table_init (&table, gprof_json_member (shared, "stackTable"));
  guint32 length = table.n_rows_left;
  const GprofJsonValue *prefix = gprof_json_table_add_column (&table, "prefix");
  const GprofJsonValue *frame = gprof_json_table_add_column (&table, "frame");
  while (gprof_json_table_next (&table))
    {
      if (!gprof_json_is_null (*prefix) && gprof_json_index (*prefix, length) >= self->stacks->len)
        gprof_json_fail (*prefix,
                         _ ("a caller must come before its callee, so the stacks form a cycle or are "
                            "out of order"));

      guint32 parent = gprof_read_mapped_or_none (*prefix, self->stacks);
      append (self->stacks,
              gprof_builder_add_stack (self->builder, parent, gprof_read_mapped (*frame, frames)));
    }
}

void
gprof_read_code (GprofReader *self, const GprofJsonValue *root)
{
  GprofJsonValue shared = gprof_json_member (root, "shared");
  g_autoptr (GArray) libraries = read_libraries (self, root);
  g_autoptr (GArray) resources = read_resources (&shared, libraries);
  g_autoptr (GPtrArray) files = read_files (self, &shared);
  g_autoptr (GArray) symbols = read_symbols (self, &shared, libraries);
  g_autoptr (GArray) functions = read_functions (self, &shared, resources, files);
  g_autoptr (GArray) frames = read_frames (self, &shared, functions, symbols);

  read_stacks (self, &shared, frames);
}
