/* Looks addresses up in ELF symbol tables. */

#include "gprof-symbol-table-private.h"

#include "gprof-names-private.h"

struct _GprofSymbolTable
{
  GArray *symbols;
  guint32 n_sources;
  /* Built at the first look-up: for each address at which symbols start, a Start. */
  GArray *starts;
  /* Built when a piece is first met: from a source and a whole name to its symbol, or NULL if ambiguous. */
  GHashTable *wholes;
};

typedef struct
{
  const GprofElfSymbol *best_alias;
  /* Of the symbols that start here or earlier, the one that ends last. */
  const GprofElfSymbol *farthest;
} Start;

GprofSymbolTable *
gprof_symbol_table_new (void)
{
  GprofSymbolTable *self = g_new0 (GprofSymbolTable, 1);

  self->symbols = g_array_new (FALSE, FALSE, sizeof (GprofElfSymbol));
  return self;
}

void
gprof_symbol_table_free (GprofSymbolTable *self)
{
  g_array_unref (self->symbols);
  g_clear_pointer (&self->starts, g_array_unref);
  g_clear_pointer (&self->wholes, g_hash_table_unref);
  g_free (self);
}

static gboolean
is_code (GprofElf *file, const GElf_Sym *symbol)
{
  guint type = GELF_ST_TYPE (symbol->st_info);
  GElf_Shdr header;

  if (symbol->st_shndx == SHN_UNDEF)
    return FALSE;
  if (type == STT_FUNC || type == STT_GNU_IFUNC)
    return TRUE;

  /* Assembly often leaves out the type. Local names without one are mere labels. */
  return type == STT_NOTYPE && (symbol->st_size > 0 || GELF_ST_BIND (symbol->st_info) != STB_LOCAL) &&
         gelf_getshdr (elf_getscn (file->elf, symbol->st_shndx), &header) != NULL &&
         (header.sh_flags & SHF_EXECINSTR) != 0;
}

gboolean
gprof_symbol_table_add (GprofSymbolTable *self, GprofElf *file, guint type)
{
  GElf_Shdr header;
  Elf_Data *table = gprof_elf_read_section (file, gprof_elf_next_section_of_type (file, NULL, type, &header));
  guint n_before = self->symbols->len;
  guint32 source = 0;
  GElf_Sym entry;

  if (table == NULL || gprof_elf_read_section (file, elf_getscn (file->elf, header.sh_link)) == NULL)
    return FALSE;

  for (int i = 0; gelf_getsym (table, i, &entry) != NULL; i++)
    {
      const char *name = elf_strptr (file->elf, header.sh_link, entry.st_name) ?: "";
      guint8 binding = GELF_ST_BIND (entry.st_info);

      /* Hidden functions, which are not static, follow a file without a name. */
      if (GELF_ST_TYPE (entry.st_info) == STT_FILE)
        source = *name != '\0' ? ++self->n_sources : 0;
      else if (*name != '\0' && *name != '@' && is_code (file, &entry))
        {
          GprofElfSymbol symbol = { entry.st_value, entry.st_size, name, binding == STB_LOCAL ? source : 0,
                                    binding };

          g_array_append_val (self->symbols, symbol);
        }
    }
  return self->symbols->len > n_before;
}

/* A stable radix sort, since g_array_sort() is slow on the tens of thousands in a large library. */
static void
sort_by_address (GArray *array)
{
  g_autofree GprofElfSymbol *spare = g_new (GprofElfSymbol, array->len);
  GprofElfSymbol *from = (GprofElfSymbol *) array->data, *to = spare;
  guint64 used_bits = 0;

  for (guint i = 0; i < array->len; i++)
    used_bits |= from[i].address;

  /* An even number of passes ends in the array. */
  for (guint shift = 0; shift < 64 && (used_bits >> shift != 0 || from == spare); shift += 8)
    {
      GprofElfSymbol *sorted = to;
      guint starts[257] = { 0 };

      for (guint i = 0; i < array->len; i++)
        starts[(guint8) (from[i].address >> shift) + 1]++;
      for (guint digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
      for (guint i = 0; i < array->len; i++)
        sorted[starts[(guint8) (from[i].address >> shift)]++] = from[i];
      to = from;
      from = sorted;
    }
}

/* Lower is better: `read` before `__read`, `memcmp` before the weak `bcmp`, `free` before `cfree`. */
static guint64
rank_alias (const GprofElfSymbol *symbol)
{
  guint64 visibility = symbol->binding == STB_LOCAL ? 2 : symbol->binding == STB_WEAK ? 1 : 0;
  guint64 underscores = gprof_name_count_underscores (symbol->name);

  return (guint64) (symbol->size == 0) << 48 | MIN (underscores, 0xff) << 40 | visibility << 32 |
         (guint32) strcspn (symbol->name, "@");
}

static gboolean
is_better_alias (const GprofElfSymbol *symbol, const GprofElfSymbol *other)
{
  guint64 rank = rank_alias (symbol), other_rank = rank_alias (other);

  return rank != other_rank ? rank < other_rank : strcmp (symbol->name, other->name) < 0;
}

static void
index_starts (GprofSymbolTable *self)
{
  Start start = { 0 };

  sort_by_address (self->symbols);
  self->starts = g_array_sized_new (FALSE, FALSE, sizeof (Start), self->symbols->len);
  for (guint i = 0; i < self->symbols->len; i++)
    {
      const GprofElfSymbol *symbol = &g_array_index (self->symbols, GprofElfSymbol, i);

      if (start.best_alias == NULL || is_better_alias (symbol, start.best_alias))
        start.best_alias = symbol;
      if (i + 1 < self->symbols->len && symbol[1].address == symbol->address)
        continue;

      if (start.farthest == NULL ||
          symbol->address + start.best_alias->size > start.farthest->address + start.farthest->size)
        start.farthest = start.best_alias;
      g_array_append_val (self->starts, start);
      start.best_alias = NULL;
    }
}

const GprofElfSymbol *
gprof_symbol_table_lookup (GprofSymbolTable *self, guint64 address)
{
  if (self->starts == NULL)
    index_starts (self);

  guint low = 0, high = self->starts->len;
  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (self->starts, Start, middle).best_alias->address <= address)
        low = middle + 1;
      else
        high = middle;
    }
  if (low == 0)
    return NULL;

  const Start *start = &g_array_index (self->starts, Start, low - 1);
  if (address - start->best_alias->address < start->best_alias->size)
    return start->best_alias;
  if (address - start->farthest->address < start->farthest->size)
    return start->farthest;
  return address == start->best_alias->address ? start->best_alias : NULL;
}

static guint
hash_whole_name (gconstpointer key)
{
  const GprofElfSymbol *symbol = key;
  guint hash = symbol->source;

  for (gsize i = gprof_name_get_whole_length (symbol->name); i > 0; i--)
    hash = hash * 33 + symbol->name[i - 1];
  return hash;
}

static gboolean
equal_whole_names (gconstpointer a, gconstpointer b)
{
  const GprofElfSymbol *first = a, *second = b;
  gsize length = gprof_name_get_whole_length (first->name);

  return first->source == second->source && length == gprof_name_get_whole_length (second->name) &&
         memcmp (first->name, second->name, length) == 0;
}

static void
index_wholes (GprofSymbolTable *self)
{
  self->wholes = g_hash_table_new (hash_whole_name, equal_whole_names);
  for (guint i = 0; i < self->symbols->len; i++)
    {
      GprofElfSymbol *symbol = &g_array_index (self->symbols, GprofElfSymbol, i);
      gpointer known;

      if (gprof_name_is_piece (symbol->name))
        continue;
      if (!g_hash_table_lookup_extended (self->wholes, symbol, NULL, &known))
        g_hash_table_insert (self->wholes, symbol, symbol);
      else if (known != NULL && ((GprofElfSymbol *) known)->address != symbol->address)
        g_hash_table_insert (self->wholes, symbol, NULL);
    }
}

const GprofElfSymbol *
gprof_symbol_table_get_whole (GprofSymbolTable *self, const GprofElfSymbol *symbol)
{
  const GprofElfSymbol not_static = { .name = symbol->name };
  gpointer whole;

  if (!gprof_name_is_piece (symbol->name))
    return symbol;
  if (self->wholes == NULL)
    index_wholes (self);

  if (g_hash_table_lookup_extended (self->wholes, symbol, NULL, &whole) ||
      g_hash_table_lookup_extended (self->wholes, &not_static, NULL, &whole))
    return whole != NULL ? gprof_symbol_table_lookup (self, ((GprofElfSymbol *) whole)->address) : symbol;

  /* Only pieces are left of this function, so the first one met stands for all. */
  g_hash_table_insert (self->wholes, (gpointer) symbol, (gpointer) symbol);
  return symbol;
}
