/* Turns the ring's table of types and their functions into names. */

#include "gprof-decoder-private.h"
#include "gprof-slot-names-private.h"

typedef struct
{
  const GprofLearnedCopy *table;
  GHashTable *signals; /* their names, by the type and slot of their class handlers; empty for several */
} Namer;

static const char *
get_text (const GprofLearnedCopy *table, guint offset)
{
  return offset != 0 && offset < table->text_length ? table->text + offset : "";
}

static gpointer
make_slot_key (guint type, guint slot)
{
  return GUINT_TO_POINTER (type << 16 | slot);
}

static void
list_signals (Namer *self)
{
  for (guint32 i = 0; i < self->table->n_functions; i++)
    {
      const GprofLearnedFunction *row = &self->table->functions[i];

      if (row->module != 0)
        continue;

      gpointer key = make_slot_key (row->type, row->slot);
      const char *name = get_text (self->table, row->name), *other = g_hash_table_lookup (self->signals, key);
      g_hash_table_insert (self->signals, key,
                           (gpointer) (other == NULL || g_str_equal (other, name) ? name : ""));
    }
}

/* What follows the type's name in that of a method. */
static char *
name_method (const Namer *self, const GprofLearnedFunction *row)
{
  const GprofLearnedType *types = self->table->types;
  guint type = row->interface ?: row->type;
  const char *signal = g_hash_table_lookup (self->signals, make_slot_key (type, row->slot));

  /* The slot is declared by the oldest ancestor that is large enough to have it. */
  while (types[type].parent != 0 && types[type].parent < type && row->slot < types[types[type].parent].size)
    {
      type = types[type].parent;
      signal = signal ?: g_hash_table_lookup (self->signals, make_slot_key (type, row->slot));
    }

  const char *owner = get_text (self->table, types[type].name);
  g_autofree char *method = gprof_name_slot (owner, types[type].size, row->slot);
  if (method != NULL)
    return g_strconcat (".", method, NULL);
  if (signal != NULL && *signal != '\0')
    return g_strconcat ("::", signal, NULL);
  return row->interface != 0 ? g_strdup_printf (".%s.vfunc@%u", owner, row->slot)
                             : g_strdup_printf (".vfunc@%u", row->slot);
}

static char *
name_function (const Namer *self, const GprofLearnedFunction *row, const char *type_name)
{
  const char *name = get_text (self->table, row->name);

  if (type_name == NULL)
    return g_strdup (name);
  if (*name != '\0')
    return g_strconcat (type_name, "::", name, NULL);
  if (row->slot == GPROF_SLOT_CLASS_INIT || row->slot == GPROF_SLOT_INIT)
    return g_strconcat (type_name, row->slot == GPROF_SLOT_INIT ? ".instance_init" : ".class_init", NULL);

  g_autofree char *method = name_method (self, row);
  return g_strconcat (type_name, method, NULL);
}

void
gprof_decode_learned (const GprofRingCopy *ring, GprofLearnedNames *names)
{
  const GprofLearnedCopy *table = &ring->learned;
  g_autoptr (GHashTable) signals = g_hash_table_new (NULL, NULL);
  g_autofree char *build_id = NULL;
  Namer self = { table, signals };
  guint module = 0;

  list_signals (&self);
  for (const GprofLearnedFunction *row = table->functions; row < table->functions + table->n_functions; row++)
    {
      if (row->module == 0 || row->module >= ring->header.n_modules || row->type >= table->n_types ||
          row->interface >= table->n_types)
        continue;
      if (row->module != module)
        {
          module = row->module;
          g_free (build_id);
          build_id = gprof_decode_build_id (&ring->modules[module]);
        }

      const GprofLibrary library = { .path = gprof_ring_copy_get_string (ring, ring->modules[module].path),
                                     .build_id = build_id };
      const char *type_name = row->type != 0 ? get_text (table, table->types[row->type].name) : NULL;
      g_autofree char *name = name_function (&self, row, type_name);
      if (!ring->module_is_replaced[module])
        gprof_learned_names_add (names, &library, row->offset, name, type_name);
    }
}
