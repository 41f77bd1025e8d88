/* Keeps the names that running processes knew for their functions, until symbols have been sought. */

#include "gprof-learned-names-private.h"

typedef struct
{
  const char *library; /* interned, like the names */
  guint64 address;
  const char *name; /* NULL if it has several */
  const char *type_name;
} Entry;

struct _GprofLearnedNames
{
  GHashTable *entries;
  GStringChunk *strings;
};

static guint
hash_entry (gconstpointer entry)
{
  return g_direct_hash (((const Entry *) entry)->library) + ((const Entry *) entry)->address;
}

static gboolean
is_same_function (gconstpointer a, gconstpointer b)
{
  const Entry *first = a, *second = b;

  return first->library == second->library && first->address == second->address;
}

GprofLearnedNames *
gprof_learned_names_new (void)
{
  GprofLearnedNames *self = g_new (GprofLearnedNames, 1);

  self->entries = g_hash_table_new_full (hash_entry, is_same_function, g_free, NULL);
  self->strings = g_string_chunk_new (16 << 10);
  return self;
}

void
gprof_learned_names_free (GprofLearnedNames *self)
{
  g_hash_table_unref (self->entries);
  g_string_chunk_free (self->strings);
  g_free (self);
}

static const char *
intern (GprofLearnedNames *self, const char *text)
{
  return text != NULL ? g_string_chunk_insert_const (self->strings, text) : NULL;
}

static Entry
make_key (GprofLearnedNames *self, const GprofLibrary *library, guint64 address)
{
  return (Entry){ intern (self, *library->build_id != '\0' ? library->build_id : library->path), address };
}

void
gprof_learned_names_add (GprofLearnedNames *self, const GprofLibrary *library, guint64 address,
                         const char *name, const char *type_name)
{
  Entry entry = make_key (self, library, address), *known = g_hash_table_lookup (self->entries, &entry);

  entry.name = *name != '\0' ? intern (self, name) : NULL;
  entry.type_name = intern (self, type_name);
  if (known == NULL)
    g_hash_table_add (self->entries, g_memdup2 (&entry, sizeof entry));
  else if (known->name != entry.name)
    known->name = NULL;
}

gboolean
gprof_learned_names_lookup (GprofLearnedNames *self, const GprofLibrary *library, guint64 address,
                            const char **name, const char **type_name)
{
  Entry key = make_key (self, library, address);
  const Entry *entry = g_hash_table_lookup (self->entries, &key);

  if (entry == NULL || entry->name == NULL)
    return FALSE;
  *name = entry->name;
  *type_name = entry->type_name;
  return TRUE;
}
