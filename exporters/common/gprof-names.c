/* Gives functions, processes and threads names that are unique and printable. */

#include "gprof-names.h"

#include "gprof-call-tree.h"

/* Above every id that Linux gives out. */
#define FIRST_SPARE_ID 5000000

/* Names that Chrome's viewers hide or move, and our own. */
static const char *const reserved_names[] = {
  "", "(root)", "(idle)", "(program)", "(garbage collector)", GPROF_UNSAMPLED_NAME,
};

/* TAKEN maps each name to how often it was asked for. */
static char *
take_name (GHashTable *taken, const char *wanted, const char *separators)
{
  g_autofree char *base = gprof_escape_text (wanted, separators);
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (taken, base));
  char *name = g_strdup (base);

  while (g_hash_table_contains (taken, name))
    {
      g_free (name);
      name = g_strdup_printf ("%s #%u", base, ++count);
    }
  g_hash_table_insert (taken, g_strdup (name), GUINT_TO_POINTER (1));
  if (count > 0)
    g_hash_table_insert (taken, g_strdup (base), GUINT_TO_POINTER (count));
  return name;
}

static char *
qualify_function (GprofProfile *profile, const GprofFunction *function)
{
  if (function->file != NULL)
    {
      g_autofree char *file = g_path_get_basename (function->file);
      return g_strdup_printf ("%s [%s]", function->name, file);
    }
  if (function->library == GPROF_NONE)
    return g_strdup (function->name);

  /* "[vdso]" brings its own brackets. */
  const char *library = gprof_profile_get_library (profile, function->library)->name;
  return g_strdup_printf (*library == '[' ? "%s %s" : "%s [%s]", function->name, library);
}

static GStrv
name_functions (GprofProfile *profile, const char *separators)
{
  guint32 n_functions = gprof_profile_get_n_functions (profile);
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) shared = g_hash_table_new (NULL, NULL);
  GStrv names = g_new0 (char *, (gsize) n_functions + 2);

  for (gsize i = 0; i < G_N_ELEMENTS (reserved_names); i++)
    g_hash_table_insert (taken, g_strdup (reserved_names[i]), GUINT_TO_POINTER (1));
  for (guint32 i = 0; i < n_functions; i++)
    {
      gpointer name = (gpointer) gprof_profile_get_function (profile, i)->name;

      if (!g_hash_table_add (seen, name))
        g_hash_table_add (shared, name);
    }
  for (guint32 i = 0; i < n_functions; i++)
    {
      const GprofFunction *function = gprof_profile_get_function (profile, i);
      g_autofree char *qualified =
          g_hash_table_contains (shared, function->name) ? qualify_function (profile, function) : NULL;

      names[i] = take_name (taken, qualified ?: function->name, separators);
    }
  names[n_functions] = g_strdup (GPROF_UNSAMPLED_NAME);
  return names;
}

/* Hands out the names and ids of either processes or threads. */
typedef struct
{
  GHashTable *names;
  GHashTable *ids;
  gint32 spare_id;
  const char *separators;
} Registry;

static char *
registry_add (Registry *self, const char *name, gint32 id, gint32 *unique_id)
{
  g_autofree char *label = g_strdup_printf ("%s (%d)", name, id);

  *unique_id = id;
  while (*unique_id <= 0 || !g_hash_table_add (self->ids, GINT_TO_POINTER (*unique_id)))
    *unique_id = self->spare_id++;
  return take_name (self->names, label, self->separators);
}

void
gprof_names_init (GprofNames *self, GprofProfile *profile, const char *separators)
{
  guint32 n_processes = gprof_profile_get_n_processes (profile);
  guint32 n_threads = gprof_profile_get_n_threads (profile);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) ids = g_hash_table_new (NULL, NULL);
  Registry registry = { names, ids, FIRST_SPARE_ID, separators };

  self->functions = name_functions (profile, separators);

  self->processes = g_new0 (char *, (gsize) n_processes + 1);
  self->pids = g_new (gint32, n_processes);
  for (guint32 i = 0; i < n_processes; i++)
    {
      const GprofProcess *process = gprof_profile_get_process (profile, i);
      self->processes[i] = registry_add (&registry, process->name, process->pid, &self->pids[i]);
    }

  g_hash_table_remove_all (names);
  g_hash_table_remove_all (ids);
  self->threads = g_new0 (char *, (gsize) n_threads + 1);
  self->tids = g_new (gint32, n_threads);
  for (guint32 i = 0; i < n_threads; i++)
    {
      const GprofThread *thread = gprof_profile_get_thread (profile, i);
      self->threads[i] = registry_add (&registry, thread->name, thread->tid, &self->tids[i]);
    }
}

void
gprof_names_clear (GprofNames *self)
{
  g_strfreev (self->functions);
  g_strfreev (self->processes);
  g_strfreev (self->threads);
  g_free (self->pids);
  g_free (self->tids);
}

gboolean
gprof_note_is_caveat (const GprofNote *note)
{
  return note->kind != GPROF_NOTE_METADATA && note->kind != GPROF_NOTE_MEMORY;
}

char *
gprof_names_describe_note (const GprofNames *self, const GprofNote *note)
{
  g_autoptr (GString) line = g_string_new (NULL);

  if (note->process != GPROF_NONE)
    g_string_append_printf (line, "%s: ", self->processes[note->process]);
  switch (note->kind)
    {
    case GPROF_NOTE_METADATA:
      g_string_append (line, note->key);
      break;
    case GPROF_NOTE_WARNING:
      g_string_append (line, "Warning");
      break;
    case GPROF_NOTE_MEMORY:
      g_string_append_printf (line, "Profiler memory (%s, %" G_GUINT64_FORMAT " bytes)", note->key,
                              note->bytes);
      break;
    case GPROF_NOTE_LOST_RECORDS:
    case GPROF_NOTE_LOST_DETAIL:
      g_string_append_printf (line, "Lost %s (%s, %" G_GUINT64_FORMAT ")",
                              note->kind == GPROF_NOTE_LOST_RECORDS ? "records" : "detail", note->key,
                              note->count);
      break;
    }
  g_string_append_printf (line, ": %s", note->text);
  return gprof_escape_text (line->str, "");
}

char *
gprof_names_describe_stack (const GprofNames *self, GprofProfile *profile, guint32 stack)
{
  const GprofStacks *stacks = gprof_profile_get_stacks (profile);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  GString *line = g_string_new (NULL);

  for (; stack != GPROF_NONE; stack = stacks->parents[stack])
    g_ptr_array_add (names,
                     self->functions[gprof_profile_get_frame (profile, stacks->frames[stack])->function]);
  for (guint i = names->len; i-- > 0;)
    g_string_append_printf (line, "%s%s", (const char *) names->pdata[i], i > 0 ? " > " : "");
  return g_string_free (line, FALSE);
}

const char *
gprof_describe_phase (GprofMarkerPhase phase)
{
  if (phase == GPROF_MARKER_UNFINISHED)
    return "had not ended";
  return phase == GPROF_MARKER_ORPHAN ? "its beginning was not recorded" : NULL;
}

char *
gprof_describe_payload (GprofProfile *profile, const GprofMarker *marker)
{
  const GprofSchema *schema =
      marker->schema != GPROF_NONE ? gprof_profile_get_schema (profile, marker->schema) : NULL;
  g_autoptr (GString) line = g_string_new (gprof_describe_phase (marker->phase));
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint32 i = 0; schema != NULL && i < schema->n_fields; i++)
    {
      GprofFieldType type = schema->fields[i].type;
      const GprofValue *value = &marker->values[i];
      gboolean is_text = type == GPROF_FIELD_STRING || type == GPROF_FIELD_PATH;

      if ((is_text && *value->text == '\0') || type == GPROF_FIELD_FLOW)
        continue;
      g_string_append_printf (line, "%s%s: ", line->len > 0 ? ", " : "", schema->fields[i].key);
      if (is_text)
        g_string_append (line, value->text);
      else if (type == GPROF_FIELD_FLOAT)
        g_string_append (line, g_ascii_formatd (number, sizeof number, "%.15g", value->number));
      else if (type == GPROF_FIELD_DURATION)
        g_string_append_printf (line, "%s ms",
                                g_ascii_formatd (number, sizeof number, "%.3f", value->integer / 1e6));
      else
        g_string_append_printf (line, "%" G_GINT64_FORMAT "%s", value->integer,
                                type == GPROF_FIELD_BYTES ? " bytes" : "");
    }
  return gprof_escape_text (line->str, "");
}
