/* Makes a copy of a profile that can be published. Text stays only where this file lists it. */

#include "gprof-redact-private.h"

#include "gprof-copy-private.h"

#define HOME "[home]"
#define HOST "[host]"
#define HASH_PREFIX "redacted-"
#define REDACTED_KEY "redacted"
#define HOST_NAME_KEY "host-name"
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* A row is copied whole, so a new member would pass unseen. This stops the build until it is handled below.
 */
#define ENDS_WITH(type, member) (sizeof (type) - offsetof (type, member) <= sizeof (gpointer))
G_STATIC_ASSERT (ENDS_WITH (GprofProfileInfo, end) && ENDS_WITH (GprofLibrary, symbols) &&
                 ENDS_WITH (GprofSymbol, size) && ENDS_WITH (GprofFunction, type_name) &&
                 ENDS_WITH (GprofFrame, line) && ENDS_WITH (GprofSamples, event_delays) &&
                 ENDS_WITH (GprofProcess, tick_cost_max) && ENDS_WITH (GprofThread, samples) &&
                 ENDS_WITH (GprofSchema, fields) && ENDS_WITH (GprofMarker, values) &&
                 ENDS_WITH (GprofSeries, values) && ENDS_WITH (GprofNote, bytes) &&
                 ENDS_WITH (GprofHeap, n_totals) && ENDS_WITH (GprofHeapBlock, stack) &&
                 ENDS_WITH (GprofHeapTotal, stack) && ENDS_WITH (GprofHeapObjects, count));

/* The text fields of markers that stay: they name code or threads. */
static const struct
{
  GprofMarkerKind kind;
  const char *key;
} safe_fields[] = {
  { GPROF_MARKER_KIND_STALL, GPROF_KEY_SOURCE },      { GPROF_MARKER_KIND_STALL, GPROF_KEY_CALLBACK },
  { GPROF_MARKER_KIND_DISPATCH, GPROF_KEY_SOURCE },   { GPROF_MARKER_KIND_DISPATCH, GPROF_KEY_CALLBACK },
  { GPROF_MARKER_KIND_DISPATCHES, GPROF_KEY_SOURCE }, { GPROF_MARKER_KIND_DISPATCHES, GPROF_KEY_CALLBACK },
  { GPROF_MARKER_KIND_STARVATION, GPROF_KEY_SOURCE }, { GPROF_MARKER_KIND_STARVATION, GPROF_KEY_CALLBACK },
  { GPROF_MARKER_KIND_STARVATION, GPROF_KEY_WAITER }, { GPROF_MARKER_KIND_WAIT, GPROF_KEY_KIND },
  { GPROF_MARKER_KIND_WAIT, GPROF_KEY_HOLDER_NAME },  { GPROF_MARKER_KIND_ORIGIN, GPROF_KEY_KIND },
};

typedef struct
{
  GprofProfile *source;
  const char *own_home; /* NULL if every path would be in it */
  GHashTable *hosts;    /* from the first word of each host name to the whole */
  GStringChunk *strings;
  GArray *values;
} Redactor;

static gboolean
is_word_character (char c)
{
  return c != '\0' && strchr (WORD_CHARACTERS, c) != NULL;
}

static gboolean
has_word_prefix (const char *text, const char *prefix)
{
  return prefix != NULL && g_str_has_prefix (text, prefix) && !is_word_character (text[strlen (prefix)]);
}

/* Finds where the first path in anybody's home begins. */
static const char *
find_home (Redactor *self, const char *text)
{
  /* Homes are also mounted below other folders, as in /var/home. Removable media have their user's name. */
  static const char *const anywhere[] = { "/home/", "/Users/", "/run/media/" };
  static const char *const at_top[] = { "/media/", "~/" };

  for (const char *at = text; (at = strpbrk (at, "/~")) != NULL; at++)
    {
      gboolean is_top = at == text || !is_word_character (at[-1]);

      for (gsize i = 0; i < G_N_ELEMENTS (anywhere); i++)
        if (g_str_has_prefix (at, anywhere[i]))
          return at;
      for (gsize i = 0; i < G_N_ELEMENTS (at_top) && is_top; i++)
        if (g_str_has_prefix (at, at_top[i]))
          return at;
      if (is_top && (has_word_prefix (at, "/root") || has_word_prefix (at, self->own_home)))
        return at;
    }
  return NULL;
}

static const char *
keep (Redactor *self, GString *text)
{
  return g_string_chunk_insert_const (self->strings, text->str);
}

/* A path may hold spaces, brackets and commas, so only a quotation mark or the end of the line ends it. */
static const char *
skip_path (const char *path)
{
  while (*path != '\0' && *path != '"' && *path != '\n' && !g_str_has_prefix (path, "”"))
    path++;
  return path;
}

static const char *
hide_homes (Redactor *self, const char *text)
{
  const char *home = text != NULL ? find_home (self, text) : NULL;

  if (home == NULL)
    return text;

  g_autoptr (GString) result = g_string_new (NULL);
  for (; home != NULL; home = find_home (self, text))
    {
      g_string_append_len (result, text, home - text);
      g_string_append (result, HOME);
      text = skip_path (home);
    }
  return keep (self, g_string_append (result, text));
}

static const char *
hide_hosts (Redactor *self, const char *text)
{
  if (g_hash_table_size (self->hosts) == 0)
    return text;

  g_autoptr (GString) result = g_string_new (NULL);
  while (*text != '\0')
    {
      gsize start = result->len;
      gsize length = MAX (strspn (text, WORD_CHARACTERS), 1);
      const char *host =
          g_hash_table_lookup (self->hosts, g_string_append_len (result, text, length)->str + start);

      if (host != NULL)
        g_string_append (g_string_truncate (result, start), HOST);
      text += has_word_prefix (text, host) ? strlen (host) : length;
    }
  return keep (self, result);
}

static const char *
redact_text (Redactor *self, const char *text)
{
  return hide_hosts (self, hide_homes (self, text));
}

/* For the files of a program, whose own names stay. */
static const char *
redact_code_path (Redactor *self, const char *path)
{
  const char *slash = path != NULL ? strrchr (path, '/') : NULL;

  if (slash == NULL)
    return path;

  g_autofree char *folder = g_strndup (path, slash + 1 - path);
  g_autoptr (GString) result =
      g_string_new (find_home (self, folder) != NULL ? HOME "/" : hide_hosts (self, folder));
  return keep (self, g_string_append (result, slash + 1));
}

/* Equal ids stay equal, however often they are redacted, so that such profiles can still be combined. */
static const char *
hash_id (Redactor *self, const char *id)
{
  if (*id == '\0' || g_str_has_prefix (id, HASH_PREFIX))
    return id;

  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, id, -1);
  g_autoptr (GString) result = g_string_new (HASH_PREFIX);
  return keep (self, g_string_append_len (result, hash, 24));
}

static void
edit_library (GprofLibrary *library, guint32 index, gpointer self)
{
  library->path = redact_code_path (self, library->path);
}

static void
edit_function (GprofFunction *function, gpointer self)
{
  function->name = hide_homes (self, function->name);
  function->file = redact_code_path (self, function->file);
  function->system_call = hide_homes (self, function->system_call);
  function->type_name = hide_homes (self, function->type_name);
}

static gboolean
edit_process (GprofProcess *process, guint32 index, gpointer self)
{
  process->id = hash_id (self, process->id);
  process->name = redact_code_path (self, process->name);
  process->command_line = "";
  return TRUE;
}

static gboolean
edit_thread (GprofThread *thread, guint32 index, gpointer self)
{
  thread->name = hide_homes (self, thread->name);
  thread->unsampled = hide_homes (self, thread->unsampled);
  return TRUE;
}

static gboolean
is_number (GprofFieldType type)
{
  return type == GPROF_FIELD_INTEGER || type == GPROF_FIELD_FLOAT || type == GPROF_FIELD_BYTES ||
         type == GPROF_FIELD_DURATION || type == GPROF_FIELD_FLOW;
}

static gboolean
is_safe (const GprofMarker *marker, const GprofField *field)
{
  for (gsize i = 0; i < G_N_ELEMENTS (safe_fields); i++)
    if (g_str_equal (field->key, safe_fields[i].key) && gprof_marker_has_kind (marker, safe_fields[i].kind))
      return TRUE;
  return FALSE;
}

static gboolean
edit_marker (GprofMarker *marker, guint32 thread, gpointer data)
{
  Redactor *self = data;

  if (marker->schema != GPROF_NONE)
    {
      const GprofSchema *schema = gprof_profile_get_schema (self->source, marker->schema);

      g_array_set_size (self->values, 0);
      for (guint32 i = 0; i < schema->n_fields; i++)
        {
          const GprofField *field = &schema->fields[i];
          GprofValue value = marker->values[i];

          if (!is_number (field->type))
            value.text = is_safe (marker, field) ? hide_homes (self, value.text) : "";
          g_array_append_val (self->values, value);
        }
      marker->values = (const GprofValue *) self->values->data;
    }
  marker->name = hide_homes (self, marker->name);
  marker->category = hide_homes (self, marker->category);
  return TRUE;
}

static gboolean
edit_series (GprofSeries *series, gpointer self)
{
  series->name = hide_homes (self, series->name);
  return TRUE;
}

static gboolean
edit_heap_objects (GprofHeapObjects *objects, gpointer self)
{
  objects->type_name = hide_homes (self, objects->type_name);
  return TRUE;
}

static gboolean
is_metadata (const GprofNote *note, const char *key)
{
  return note->kind == GPROF_NOTE_METADATA && g_str_equal (note->key, key);
}

static gboolean
edit_note (GprofNote *note, gpointer self)
{
  if (is_metadata (note, HOST_NAME_KEY) || is_metadata (note, REDACTED_KEY))
    return FALSE;

  /* The kinds up to this one hold our own words, or metadata that the application chose to publish. */
  if (note->kind > GPROF_NOTE_LOST_DETAIL)
    note->text = "";
  note->text =
      is_metadata (note, "executable") ? redact_code_path (self, note->text) : redact_text (self, note->text);
  note->key = hide_homes (self, note->key);
  return TRUE;
}

static GHashTable *
list_hosts (GprofProfile *profile)
{
  GHashTable *hosts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint32 i = 0; i < gprof_profile_get_n_notes (profile); i++)
    {
      const GprofNote *note = gprof_profile_get_note (profile, i);
      gsize length = strspn (note->text, WORD_CHARACTERS);

      if (is_metadata (note, HOST_NAME_KEY) && length > 0)
        g_hash_table_insert (hosts, g_strndup (note->text, length), (gpointer) note->text);
    }
  return hosts;
}

GprofProfile *
gprof_redact (GprofProfile *profile)
{
  static const GprofCopyEdits edits = { edit_library, edit_function,
                                        edit_process, edit_thread,
                                        edit_marker,  edit_series,
                                        edit_note,    .heap_objects = edit_heap_objects };
  g_autofree char *own_home = g_canonicalize_filename (g_get_home_dir (), "/");
  g_autoptr (GHashTable) hosts = list_hosts (profile);
  g_autoptr (GStringChunk) strings = g_string_chunk_new (4096);
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (GprofValue));
  Redactor self = { profile, g_str_equal (own_home, "/") ? NULL : own_home, hosts, strings, values };
  g_autoptr (GprofBuilder) builder = gprof_builder_new ();
  g_autoptr (GprofCopier) copier = gprof_copier_new (builder, profile, &edits, &self);
  GprofProfileInfo info = *gprof_profile_get_info (profile);

  gprof_copier_copy_all (copier);
  gprof_builder_add_note (builder, &(GprofNote){ GPROF_NOTE_METADATA, GPROF_NONE, REDACTED_KEY, "true" });
  info.clock_id = hash_id (&self, info.clock_id);
  return gprof_builder_finish (builder, &info);
}
